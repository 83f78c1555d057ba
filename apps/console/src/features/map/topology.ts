import type { Outputs, Service } from '../api/trpc.ts';
import { type Link, linkId } from './layout.ts';

type MapData = Outputs['map']['get'];

/** An edge stays on the map for this long after its last call, so that a pause in traffic does not move things. */
export const REMEMBERED_MS = 15 * 60_000;

const NO_CALLS: Service['stats'] = { calls: 0, failed: 0, refused: 0, retries: 0, rate: 0, outcomes: {} };

/** What is there now and what was there lately, in a fixed order. Old figures are never passed off as current. */
export function topologyOf(live: MapData, earlier: MapData | undefined): { services: Service[]; links: Link[] } {
  const services = new Map<string, Service>();
  for (const node of earlier?.nodes ?? []) services.set(node.name, { ...node, health: 'unknown', stats: NO_CALLS });
  for (const node of live.nodes) services.set(node.name, node);
  const links = new Map<string, Link>();
  for (const { caller, service } of [...(earlier?.edges ?? []), ...live.edges]) {
    links.set(linkId({ caller, service }), { caller, service });
  }
  const inOrder = <Value>(map: Map<string, Value>) =>
    [...map].sort(([a], [b]) => a.localeCompare(b)).map(([, value]) => value);
  return { services: inOrder(services), links: inOrder(links) };
}
