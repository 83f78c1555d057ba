import { EventEmitter } from 'node:events';
import type { WorkLink } from './work-link.ts';

/** The links on this server whose app is healthy, by service. Emits `arrived` when a service gets its first. */
export class Receivers extends EventEmitter<{ arrived: [service: string] }> {
  readonly #byService = new Map<string, Set<WorkLink>>();

  get services(): string[] {
    return [...this.#byService.keys()];
  }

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

  /** The least busy link. Equals take turns. */
  choose(service: string): WorkLink | undefined {
    const links = this.#byService.get(service);
    if (!links) return undefined;
    const chosen = [...links].reduce((best, link) => (link.load < best.load ? link : best));
    links.delete(chosen);
    links.add(chosen);
    return chosen;
  }
}
