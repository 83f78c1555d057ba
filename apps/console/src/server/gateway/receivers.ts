import { EventEmitter } from 'node:events';
import type { Delivery, DeliveryResult } from '@ballast/shared/protocol/work';
import type { WorkLink } from './work-link.ts';

/** The links on this server whose app is healthy, by service. Emits `arrived` when a service gets its first. */
export class Receivers extends EventEmitter<{ arrived: [service: string] }> {
  readonly #byService = new Map<string, Set<WorkLink>>();

  has(service: string): boolean {
    return this.#byService.has(service);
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

  /** Over the least busy link. Equals take turns. */
  deliver(service: string, delivery: Delivery): Promise<DeliveryResult> {
    const links = this.#byService.get(service);
    if (!links) return Promise.resolve({ type: 'undelivered', outcome: 'no-endpoint' });
    const chosen = [...links].reduce((best, link) => (link.load < best.load ? link : best));
    links.delete(chosen);
    links.add(chosen);
    return chosen.deliver(delivery);
  }
}
