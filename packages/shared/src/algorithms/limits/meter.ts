import type { Rate } from '../../time/rate.ts';

/** The arithmetic of one rate algorithm. The numbers arrive with each `advance`, so they can change at any call. */
export interface Meter {
  /** Brings the meter up to `now`. It meters `share` of the count and of the burst. */
  advance(now: number, rate: Rate, share: number, burst: number): void;
  /** Charges one call, or with −1 gives one back. */
  charge(calls: 1 | -1): void;
  /** How long until one more call fits; 0 if it fits now. */
  readonly waitMs: number;
  readonly remaining: number;
  /** How long until the whole allowance is back. */
  readonly resetMs: number;
  /** The share of the allowance in use, 0 to 1. */
  readonly pressure: number;
}

/** Keeps rounding from refusing a call that comes exactly on time. */
export const ROUNDING = 1e-9;
