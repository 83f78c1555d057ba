import { randomUUID } from 'node:crypto';
import { send } from '../client.ts';
import { PRODUCTS } from '../services/catalog.ts';

/** A tenant's share of the customers is its share of this list. */
const TENANTS = ['acme', 'acme', 'acme', 'globex', 'globex', 'initech'];
const VISITS = { page: { everyMs: 1000 }, checkout: { everyMs: 2000 } };
const MAX_IN_FLIGHT = 100;
const RESULTS_KEPT = 40;

type Visit = keyof typeof VISITS;

const pick = <T>(choices: readonly T[]) => choices[Math.floor(Math.random() * choices.length)];

/** Customers who come through the storefront's ingress at a steady pace. */
export class Traffic {
  on = true;
  /** The latest statuses, oldest first; 0 is no answer. */
  readonly results: Record<Visit, number[]> = { page: [], checkout: [] };
  readonly #ingress: string;
  #inFlight = 0;

  constructor(ingress: string) {
    this.#ingress = ingress;
    for (const visit of ['page', 'checkout'] as const)
      setInterval(() => void this.#visit(visit), VISITS[visit].everyMs);
  }

  async #visit(visit: Visit): Promise<void> {
    if (!this.on || this.#inFlight >= MAX_IN_FLIGHT) return;
    const headers = { 'x-tenant-id': pick(TENANTS), cookie: `session=${randomUUID()}` };
    this.#inFlight++;
    const reply =
      visit === 'page'
        ? send(this.#ingress, 'GET /', headers)
        : send(this.#ingress, 'POST /checkout', headers, `product=${pick(PRODUCTS)?.id}`);
    const status = await reply.then(({ status }) => status).catch(() => 0);
    this.#inFlight--;
    this.results[visit] = [...this.results[visit], status].slice(-RESULTS_KEPT);
  }
}
