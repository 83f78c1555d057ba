import { EventEmitter } from 'node:events';
import type { Delivery, DeliveryResult } from '@ballast/shared/protocol/work';
import type { DeliveryPlaces } from './delivery-places.ts';
import type { WorkLink } from './work-link.ts';

/**
 * A delivery's instances may all be linked to another server. This one then delivers the rest for so long, and stands
 * back for as long again, so that the other takes the service's lanes over.
 */
const TURN_MS = 2000;

/** The links on this server whose app is healthy, by service. Emits `arrived` when a service gets its first. */
export class Receivers extends EventEmitter<{ arrived: [service: string] }> {
  readonly #byService = new Map<string, Set<WorkLink>>();
  /** By service, when this server's turn ends. */
  readonly #standsBackAt = new Map<string, number>();
  readonly #places: DeliveryPlaces;

  constructor(places: DeliveryPlaces) {
    super();
    this.#places = places;
  }

  /** Whether this server should deliver to the service now. */
  has(service: string): boolean {
    const sinceMs = performance.now() - (this.#standsBackAt.get(service) ?? Infinity);
    if (sinceMs >= TURN_MS) this.#standsBackAt.delete(service);
    return this.#byService.has(service) && (sinceMs < 0 || sinceMs >= TURN_MS);
  }

  set(link: WorkLink, isReady: boolean): void {
    const { service } = link.asker;
    const links = this.#byService.get(service);
    if (!isReady) {
      if (links?.delete(link) && links.size === 0) this.#byService.delete(service);
    } else if (links) links.add(link);
    else {
      this.#byService.set(service, new Set([link]));
      this.emit('arrived', service);
    }
  }

  /** Over the least busy link of those that the tenant may use. Equals take turns. */
  deliver(service: string, delivery: Delivery): Promise<DeliveryResult> {
    const links = this.#byService.get(service);
    const allowed = new Set(this.#places.instancesFor(service, delivery.tenant).map(({ id }) => id));
    const usable = [...(links ?? [])].filter(({ asker }) => allowed.has(asker.instance));
    if (!links || usable.length === 0) {
      if (allowed.size > 0 && !this.#standsBackAt.has(service))
        this.#standsBackAt.set(service, performance.now() + TURN_MS);
      return Promise.resolve({ type: 'undelivered', outcome: 'no-endpoint' });
    }
    const chosen = usable.reduce((best, link) => (link.load < best.load ? link : best));
    links.delete(chosen);
    links.add(chosen);
    return chosen.deliver(delivery);
  }
}
