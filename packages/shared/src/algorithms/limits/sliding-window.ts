/**
 *   used = this window's calls + the previous window's × the share of it still inside the last period
 *
 * A call fits while used < count. A fractional count is rounded up and its window stretched to match, so that a share
 * of 0.2 calls a second is one call in five seconds. Delayed calls beyond the count carry into the next window.
 */
import type { Rate } from '../../time/rate.ts';
import { type Meter, ROUNDING } from './meter.ts';

export class SlidingWindow implements Meter {
  private current = 0;
  private previous = 0;
  private limit = 1;
  private share = 1;
  private windowMs = 1;
  /** How far through the current window, 0 to 1. As a share, it keeps its meaning when the window's length changes. */
  private progress = 0;
  private updatedAt = -Infinity;

  advance(now: number, rate: Rate, share: number): void {
    const count = rate.count * share;
    const limit = Math.max(1, Math.ceil(count - ROUNDING));
    if (share !== this.share && limit !== this.limit && this.previous > 0) {
      // A share that moves between agents comes as used as it went, or each move would grant a fresh window.
      const moved = this.pressure * (limit - this.limit);
      this.previous = Math.max(0, this.previous + moved);
      this.current = Math.max(0, this.current + moved * this.progress);
    } else if (limit < this.limit) this.current = Math.min(this.current, limit);
    this.limit = limit;
    this.share = share;
    this.windowMs = (rate.periodMs * limit) / count;
    this.progress += (now - this.updatedAt) / this.windowMs;
    this.updatedAt = now;
    while (this.progress >= 1 && this.current + this.previous > 0) {
      this.previous = Math.min(this.current, limit);
      this.current -= this.previous;
      this.progress--;
    }
    if (this.current + this.previous === 0) this.progress = 0;
  }

  charge(calls: 1 | -1): void {
    if (this.current + calls >= 0) this.current += calls;
    else this.previous = Math.max(0, this.previous + calls);
  }

  get waitMs(): number {
    if (this.used < this.limit) return 0;
    const { current, limit } = this;
    const fitsAt = current < limit ? 1 - (limit - current) / this.previous : current / limit;
    return (fitsAt - this.progress + ROUNDING) * this.windowMs;
  }

  get remaining(): number {
    return Math.max(0, Math.ceil(this.limit - this.used));
  }

  get resetMs(): number {
    return this.used === 0 ? 0 : (1 + Math.ceil(this.current / this.limit) - this.progress) * this.windowMs;
  }

  get pressure(): number {
    return Math.min(1, this.used / this.limit);
  }

  private get used(): number {
    return this.current + this.previous * (1 - this.progress);
  }
}
