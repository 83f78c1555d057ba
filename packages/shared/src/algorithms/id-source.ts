import type { Clock } from '../time/clock.ts';
import { LEASE_MS, Snowflake, type WorkerLease } from './snowflake.ts';

const RENEW_AGAIN_MS = 1000;

/** Asks for a lease that reaches well past `lastMs`, the time field of the holder's latest ID. */
export type Leaser = (lastMs: number) => Promise<WorkerLease>;

/** Leases a worker number when first asked for an ID, and renews it only while it is in use. */
export class IdSource {
  private readonly snowflake = new Snowflake();
  private leasing: Promise<void> | undefined;
  private renewAt = -Infinity;

  constructor(
    private readonly leaser: Leaser,
    private readonly clock: Pick<Clock, 'now'>,
  ) {}

  /** Rejects as the leaser does, if there is no lease left and none to be had. */
  async next(): Promise<bigint> {
    const [id] = await this.take(1);
    return id as bigint;
  }

  async take(count: number): Promise<bigint[]> {
    const ids: bigint[] = [];
    let now = this.clock.now();
    while (ids.length < count) {
      const id = this.snowflake.next(now);
      if (id !== undefined) ids.push(id);
      else now = await this.lease().then(() => this.clock.now());
    }
    if (now >= this.renewAt && this.snowflake.leftMs(now) < LEASE_MS * 0.9) {
      this.renewAt = now + RENEW_AGAIN_MS;
      // What is left of the lease still serves. A failure shows once that has run out.
      this.lease().catch(() => {});
    }
    return ids;
  }

  private lease(): Promise<void> {
    this.leasing ??= this.leaser(this.snowflake.lastMs)
      .then((lease) => this.snowflake.use(lease, this.clock.now()))
      .finally(() => (this.leasing = undefined));
    return this.leasing;
  }
}
