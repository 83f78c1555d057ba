import { send } from '../client.ts';

const TENANT = 'initech';
const EVERY_MS = 40;
const MAX_IN_FLIGHT = 100;
const RESULTS_KEPT = 40;

/** One tenant's runaway script, which reloads the storefront 25 times a second whatever it is told. */
export class NoisyTenant {
  readonly #ingress: string;
  #timer: NodeJS.Timeout | undefined;
  #inFlight = 0;
  /** The latest statuses, oldest first; 0 is no answer. */
  #results: number[] = [];

  constructor(ingress: string) {
    this.#ingress = ingress;
  }

  get state() {
    return { tenant: TENANT, on: this.#timer !== undefined, page: this.#results };
  }

  turn(on: boolean): void {
    clearInterval(this.#timer);
    this.#timer = on ? setInterval(() => void this.#visit(), EVERY_MS) : undefined;
    if (on) this.#results = [];
  }

  async #visit(): Promise<void> {
    if (this.#inFlight >= MAX_IN_FLIGHT) return;
    this.#inFlight++;
    const reply = await send(this.#ingress, 'GET /', { 'x-tenant-id': TENANT, cookie: 'session=script' }).catch(
      () => {},
    );
    this.#inFlight--;
    this.#results = [...this.#results, reply?.status ?? 0].slice(-RESULTS_KEPT);
  }
}
