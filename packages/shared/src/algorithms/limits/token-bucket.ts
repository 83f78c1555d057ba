/**
 *   tokens = min(burst, tokens + elapsed × rate), and a call takes one
 *
 * A delayed call takes its token in advance, so the count goes below zero and the next call waits behind it.
 */
import type { Rate } from '../../time/rate.ts';
import { type Meter, ROUNDING } from './meter.ts';

export class TokenBucket implements Meter {
  private tokens = Infinity;
  private size = 1;
  private perMs = 0;
  private updatedAt = -Infinity;

  advance(now: number, rate: Rate, share: number, burst: number): void {
    this.size = Math.max(1, burst * share);
    this.perMs = (rate.count * share) / rate.periodMs;
    this.tokens = Math.min(this.size, this.tokens + (now - this.updatedAt) * this.perMs);
    this.updatedAt = now;
  }

  charge(calls: 1 | -1): void {
    this.tokens = Math.min(this.size, this.tokens - calls);
  }

  get waitMs(): number {
    return this.tokens + ROUNDING >= 1 ? 0 : (1 - this.tokens) / this.perMs;
  }

  get remaining(): number {
    return Math.max(0, Math.floor(this.tokens + ROUNDING));
  }

  get resetMs(): number {
    return (this.size - this.tokens) / this.perMs;
  }

  get pressure(): number {
    return this.remaining === 0 ? 1 : 1 - this.tokens / this.size;
  }
}

/** A bucket of one token: calls leave one interval apart, and those that come sooner wait their turn. */
export class LeakyBucket extends TokenBucket {
  override advance(now: number, rate: Rate, share: number): void {
    super.advance(now, rate, share, 1);
  }
}
