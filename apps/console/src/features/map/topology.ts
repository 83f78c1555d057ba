import type { Outputs, Service } from '../api/trpc.ts';
import { type Link, linkId } from './layout.ts';

type MapData = Outputs['map']['get'];

/** An edge stays on the map for this long after its last call, so that a pause in traffic does not move things. */
export const REMEMBERED_MS = 15 * 60_000;

/** Past either of these, the whole map fits a screen only at a size that nobody can read. */
const READABLE = { services: 40, links: 80 };

export interface Topology {
  services: Service[];
  links: Link[];
}

const NO_CALLS: Service['stats'] = { calls: 0, failed: 0, refused: 0, retries: 0, rate: 0, outcomes: {} };

/** What is there now and what was there lately, in a fixed order. Old figures are never passed off as current. */
export function topologyOf(live: MapData, earlier: MapData | undefined): Topology {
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

export function isCrowded({ services, links }: Topology): boolean {
  return services.length > READABLE.services || links.length > READABLE.links;
}

/** The selected service, or else the best connected one, with its callers and dependencies. */
export function neighbourhood({ services, links }: Topology, selected: string): Topology & { centre: string } {
  const linksOf = (name: string) => links.filter(({ caller, service }) => caller === name || service === name);
  const bestConnected = () =>
    services.map(({ name }) => ({ name, count: linksOf(name).length })).sort((a, b) => b.count - a.count)[0];
  const centre = (services.find(({ name }) => name === selected) ?? bestConnected())?.name ?? '';
  const near = linksOf(centre);
  const names = new Set([centre, ...near.flatMap(({ caller, service }) => [caller, service])]);
  return { centre, services: services.filter(({ name }) => names.has(name)), links: near };
}
