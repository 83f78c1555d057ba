import { addCounts } from '@ballast/shared/algorithms/histogram';
import { OVERFLOW } from '@ballast/shared/protocol/report';
import { externalNames, INGRESS } from '@ballast/shared/protocol/snapshot';
import type { Parts } from '../../context.ts';
import { policiesOf } from '../../mesh/state.ts';
import { type Counts, labelsOf } from '../../telemetry/sheet.ts';
import { TENANT_EDGES } from './sheets.ts';

/** Fewer could be an app's own background work. */
const LEAST_CALLS = 5;

export interface LostEdge {
  caller: string;
  service: string;
  /** The share of calls with a tenant, among those that reach the caller and among those on this edge. */
  arriving: number;
  forwarded: number;
}

const shareWithTenant = ({ calls = 0, withTenant = 0 }: Counts = {}) =>
  calls < LEAST_CALLS ? undefined : withTenant / calls;

/** The edges whose calls carry a tenant less than half as often as the calls that their caller serves. */
export async function lostEdges(parts: Parts, windowMs: number): Promise<LostEdge[]> {
  const { total } = await parts.traffic.read(TENANT_EDGES, windowMs);
  const externals = externalNames(policiesOf(parts.state.current));
  const arrivals = new Map<string, Counts>();
  const edges = [...total.cells].flatMap(([key, { counts }]) => {
    const [side, caller = '', service = ''] = labelsOf(key);
    if (side === 'calling') return [{ caller, service, counts }];
    const sum = arrivals.get(service) ?? {};
    addCounts(sum, counts);
    arrivals.set(service, sum);
    return [];
  });
  return edges.flatMap(({ caller, service, counts }) => {
    // An outside service has no business knowing the tenant.
    if (caller === INGRESS || service === OVERFLOW || externals.has(service)) return [];
    const [arriving, forwarded] = [shareWithTenant(arrivals.get(caller)), shareWithTenant(counts)];
    const isLost = arriving !== undefined && forwarded !== undefined && forwarded < arriving / 2;
    return isLost ? [{ caller, service, arriving, forwarded }] : [];
  });
}
