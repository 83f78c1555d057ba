/**
 * One key's rate limit, under any algorithm. Every call is charged to a meter of the whole quota. With a reserved
 * share, ordinary calls are also charged to a meter of the rest:
 *
 *   wait = the longer of the two meters' waits;  0 admits, up to maxDelayMs delays, more refuses
 *
 * The quota comes with each call, so an edit or a new lease changes the numbers and keeps the state.
 */
import type { Rate } from '../../time/rate.ts';
import type { Meter } from './meter.ts';
import { SlidingWindow } from './sliding-window.ts';
import { LeakyBucket, TokenBucket } from './token-bucket.ts';

const METERS = { 'token-bucket': TokenBucket, 'leaky-bucket': LeakyBucket, 'sliding-window': SlidingWindow };
export type RateAlgorithm = keyof typeof METERS;

export interface Quota {
  rate: Rate;
  /** The size of a token bucket. The default is the rate's count. */
  burst?: number | undefined;
  /** The default is 0, which never delays. A leaky bucket needs some to absorb uneven arrivals. */
  maxDelayMs?: number | undefined;
  /** The share, from 0 to below 1, that only privileged calls may use. */
  reserved?: number | undefined;
}

export type RateVerdict = 'admit' | 'delay' | 'refuse';

/** The fields and getters describe the latest `take`, so that a verdict needs no object. Read them straight after it. */
export class RateLimiter {
  /** After `delay`, how long to hold the call. After `refuse`, how long until a call would pass with no delay. */
  waitMs = 0;
  readonly algorithm: RateAlgorithm;
  private readonly whole: Meter;
  private ordinary: Meter | undefined;
  private tightest: Meter;
  private maxDelayMs = 0;

  constructor(algorithm: RateAlgorithm) {
    this.algorithm = algorithm;
    this.whole = this.tightest = new METERS[algorithm]();
  }

  /** `share` is this agent's part of a fleet's quota, above 0. A refused call is not charged. */
  take(quota: Quota, now: number, privileged = false, share = 1): RateVerdict {
    const { whole } = this;
    advance(whole, quota, now, share);
    let ordinary: Meter | undefined;
    if (quota.reserved && !privileged) {
      ordinary = this.ordinary ??= new METERS[this.algorithm]();
      advance(ordinary, quota, now, share * (1 - quota.reserved));
    }
    this.tightest = ordinary && ordinary.remaining <= whole.remaining ? ordinary : whole;
    this.waitMs = Math.max(whole.waitMs, ordinary?.waitMs ?? 0);
    this.maxDelayMs = quota.maxDelayMs ?? 0;
    if (this.waitMs > this.maxDelayMs) return 'refuse';
    whole.charge(1);
    ordinary?.charge(1);
    return this.waitMs > 0 ? 'delay' : 'admit';
  }

  /** Gives back an admitted or delayed call that never ran. */
  refund(privileged = false): void {
    this.whole.charge(-1);
    if (!privileged) this.ordinary?.charge(-1);
  }

  /** The calls that would pass now with no delay. */
  get remaining(): number {
    return this.tightest.remaining;
  }

  /** How long until the whole allowance is back. */
  get resetMs(): number {
    return this.tightest.resetMs;
  }

  /** The share of the allowance in use, 0 to 1. A leaky bucket's allowance is its delay. */
  get pressure(): number {
    if (this.algorithm !== 'leaky-bucket') return this.tightest.pressure;
    return this.waitMs > 0 ? Math.min(1, this.waitMs / this.maxDelayMs) : 0;
  }

  /** The pressure at `now`, charging nothing. At 0 the limiter is as good as new, and a store may forget it. */
  usage(quota: Quota, now: number, share = 1): number {
    advance(this.whole, quota, now, share);
    return this.whole.pressure;
  }
}

function advance(meter: Meter, { rate, burst = rate.count }: Quota, now: number, share: number): void {
  meter.advance(now, rate, share, burst);
}
