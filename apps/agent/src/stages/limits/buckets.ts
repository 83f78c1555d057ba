import { createHash } from 'node:crypto';
import { FleetShare } from '@ballast/shared/algorithms/limits/fleet-share';
import { KeyedStore } from '@ballast/shared/algorithms/limits/keyed-store';
import { type Quota, type RateAlgorithm, RateLimiter } from '@ballast/shared/algorithms/limits/rate-limiter';
import { DEMAND_LIMITS, type Demand, type Lease } from '@ballast/shared/protocol/limits';
import { type LimiterName, limiterKey } from '@ballast/shared/protocol/limits';
import type { FleetLimiter } from '../../link/fleet-quotas.ts';
import type { Runtime } from '../../pipeline/route.ts';
import type { StageState } from '../../pipeline/state-store.ts';
import { type Gauges, LimiterMeter } from '../../telemetry/limiter-meter.ts';
import type { Upstream } from '../../upstream/upstream.ts';

export interface RateTerms {
  algorithm: RateAlgorithm;
  quota: Quota;
  /** What the keys are values of. */
  per: string | undefined;
  isFleet: boolean;
}

/** One key's allowance. */
export class Bucket extends RateLimiter {
  /** This agent's part of the quota. */
  share = 1;
  fleet: FleetShare | undefined;
  isReported = false;
  private recentCalls = 0;
  private lastCallAt = -Infinity;

  /** Counts a call, and gives the load as a share of the quota, averaged over the rate's period or a second. */
  offer({ rate }: Quota, now: number): number {
    const spanMs = Math.max(1000, rate.periodMs);
    this.recentCalls = this.recentCalls * Math.exp((this.lastCallAt - now) / spanMs) + 1;
    this.lastCallAt = now;
    return (this.recentCalls * rate.periodMs) / (spanMs * rate.count * this.share);
  }
}

/** What one rate limiter remembers: a bucket for each key and, for a fleet's quota, the keys that have demand. */
export class Buckets implements StageState, Gauges, FleetLimiter {
  readonly meter: LimiterMeter;
  readonly isCapacity = false;
  private store: KeyedStore<Bucket>;
  /** By a digest of the key, since a key may be a credential. */
  private readonly reported = new Map<string, Bucket>();
  private agents: number | undefined;
  private peakLoad = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly upstream: Upstream,
    { kind, name }: Omit<LimiterName, 'service'>,
    private terms: RateTerms,
  ) {
    this.meter = new LimiterMeter(runtime.telemetry, { kind, name, service: upstream.service }, this);
    this.store = this.emptyStore();
  }

  /** An edit keeps what has been used, unless it changes what a bucket is. */
  configure(terms: RateTerms): void {
    const { algorithm, per, isFleet } = this.terms;
    this.terms = terms;
    if (terms.algorithm === algorithm && terms.per === per && terms.isFleet === isFleet) return;
    this.store = this.emptyStore();
    this.reported.clear();
  }

  /** Counts a call, and gives the bucket to take it from. */
  offer(key: string, now: number): Bucket {
    const bucket = this.store.get(key, now);
    const { quota, isFleet } = this.terms;
    if (isFleet) {
      const agents = this.upstream.kind === 'app' ? this.runtime.fleet.instances : (this.agents ?? 1);
      bucket.share = (bucket.fleet ??= new FleetShare()).offer(agents);
    }
    const load = bucket.offer(quota, now);
    if (load > this.peakLoad) this.peakLoad = load;
    if (isFleet && !bucket.isReported) this.startReporting(key, bucket, load);
    this.meter.offer();
    return bucket;
  }

  get limit(): number {
    const { count, periodMs } = this.terms.quota.rate;
    return (count * 1000) / periodMs;
  }

  takeSaturation(): number {
    const { peakLoad } = this;
    this.peakLoad = 0;
    return peakLoad;
  }

  takeDemand(elapsedMs: number, mostKeys: number): Demand | undefined {
    const keys: Demand['keys'] = [];
    for (const [digest, bucket] of this.reported) {
      const perSecond = bucket.fleet?.report(elapsedMs) ?? 0;
      if (perSecond > 0) {
        keys.push([digest, Number(perSecond.toPrecision(3))]);
        continue;
      }
      this.reported.delete(digest);
      bucket.isReported = false;
      bucket.fleet = undefined;
    }
    if (keys.length > mostKeys) keys.sort((a, b) => b[1] - a[1]).length = mostKeys;
    return keys.length > 0 ? { ...this.meter.name, quota: this.limit, keys } : undefined;
  }

  useLease({ agents, shares }: Lease): void {
    this.agents = agents;
    for (const [digest, share] of shares) {
      const fleet = this.reported.get(digest)?.fleet;
      if (fleet) fleet.leased = share;
    }
  }

  close(): void {
    this.meter.close();
    this.reported.clear();
  }

  /** The second half of the room is for keys that press on their share, so a flood of new keys cannot keep them out. */
  private startReporting(key: string, bucket: Bucket, load: number): void {
    const isPressing = load >= 0.5 && bucket.resetMs > 0;
    if (this.reported.size >= (isPressing ? DEMAND_LIMITS.keys : DEMAND_LIMITS.keys / 2)) return;
    bucket.isReported = true;
    this.reported.set(key && createHash('sha256').update(key).digest('base64url').slice(0, 16), bucket);
    this.runtime.fleet.limiters.set(limiterKey(this.meter.name), this);
  }

  private emptyStore(): KeyedStore<Bucket> {
    return new KeyedStore({
      create: () => new Bucket(this.terms.algorithm),
      usage: (bucket, now) => bucket.usage(this.terms.quota, now, bucket.share),
    });
  }
}
