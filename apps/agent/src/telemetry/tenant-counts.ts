import { HeavyHitters } from '@ballast/shared/algorithms/limits/heavy-hitters';
import { OUTCOMES, type Outcome } from '@ballast/shared/protocol/outcome';
import { OVERFLOW, REPORT_LIMITS, type TenantLoad } from '@ballast/shared/protocol/report';
import type { Call, Side } from '../pipeline/call.ts';

const TENANTS_PER_SERVICE = 100;
const MAX_SERVICES = 100;

const noLoad = () => ({ calls: 0, refused: 0, failed: 0, busyMs: 0 });

type Table = HeavyHitters<ReturnType<typeof noLoad>>;

/** The heaviest tenants of each service, between one report and the next. */
export class TenantCounts {
  private readonly tables: Record<Side, Map<string, Table>> = { serving: new Map(), calling: new Map() };

  record({ side, service, tenant }: Call, outcome: Outcome, latencyMs: number): void {
    if (tenant === undefined || outcome === 'unknown-service') return;
    const tables = this.tables[side];
    let table = tables.get(service);
    if (!table) {
      if (tables.size >= MAX_SERVICES) return;
      tables.set(service, (table = new HeavyHitters(noLoad)));
    }
    const load = table.rowOf(tenant);
    const { blame } = OUTCOMES[outcome];
    load.calls++;
    if (blame === 'upstream') load.failed++;
    if (blame === 'mesh' || outcome === 'degraded') load.refused++;
    else load.busyMs += latencyMs;
  }

  takeRecent(): TenantLoad[] {
    const loads: TenantLoad[] = [];
    for (const side of ['serving', 'calling'] as const) {
      for (const [service, table] of this.tables[side]) {
        const { top, overflow } = table.drain(TENANTS_PER_SERVICE);
        if (overflow.calls > 0) top.push([OVERFLOW, overflow]);
        for (const [tenant, load] of top) loads.push({ side, service, tenant, ...load });
      }
      this.tables[side].clear();
    }
    return loads.slice(0, REPORT_LIMITS.tenants);
  }
}
