/**
 * A Snowflake ID has 63 bits: 41 of milliseconds since 2024, 10 of worker number and 12 of sequence.
 *
 * A lease gives one holder a worker number together with a span of the time field, and the spans of one number never
 * overlap. A holder stamps IDs only inside its span, so they are unique whatever any clock does: clocks decide only how
 * close the time field is to the truth.
 */
export const ID_EPOCH_MS = Date.UTC(2024, 0, 1);
export const WORKER_COUNT = 1024;
export const LEASE_MS = 120_000;
const IDS_PER_MS = 4096;

export interface WorkerLease {
  worker: number;
  /** The span, from `fromMs` up to but not including `untilMs`. */
  fromMs: number;
  untilMs: number;
  /** The database's time when it granted the lease. */
  nowMs: number;
}

export function readId(id: bigint): { atMs: number; worker: number; sequence: number } {
  return { atMs: Number(id >> 22n) + ID_EPOCH_MS, worker: Number((id >> 12n) & 1023n), sequence: Number(id & 4095n) };
}

/** Makes rising IDs. `now` is monotonic time, so the holder's own wall clock plays no part. */
export class Snowflake {
  /** The time field of the latest ID. It never falls. */
  lastMs = ID_EPOCH_MS;
  private used = 0;
  private lease: WorkerLease | undefined;
  private offsetMs = 0;

  use(lease: WorkerLease, now: number): void {
    // Under a lower worker number, an ID of the same millisecond would sort before the last one.
    if (lease.worker !== this.lease?.worker) this.used = IDS_PER_MS;
    this.lease = lease;
    this.offsetMs = lease.nowMs - now;
  }

  leftMs(now: number): number {
    return this.lease ? this.lease.untilMs - this.timeAt(now, this.lease) : 0;
  }

  /** Undefined once the lease has run out. */
  next(now: number): bigint | undefined {
    const { lease } = this;
    if (!lease) return undefined;
    const atMs = this.timeAt(now, lease);
    if (atMs >= lease.untilMs) return undefined;
    if (atMs > this.lastMs) this.used = 0;
    this.lastMs = atMs;
    return (BigInt(atMs - ID_EPOCH_MS) << 22n) | BigInt(lease.worker * IDS_PER_MS + this.used++);
  }

  /** A millisecond that is used up borrows the next one, so nobody waits. */
  private timeAt(now: number, { fromMs }: WorkerLease): number {
    return Math.max(fromMs, Math.floor(now + this.offsetMs), this.lastMs + (this.used < IDS_PER_MS ? 0 : 1));
  }
}
