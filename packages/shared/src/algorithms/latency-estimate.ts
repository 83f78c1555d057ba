/**
 * A peak-sensitive moving average: a slow reply raises it at once, and it sinks with quick replies and with time, by
 * e^(−t / 2 s), so that an instance that lost its traffic is tried again.
 */
const DECAY_MS = 2000;
const LEAST_SAMPLE_WEIGHT = 0.2;
/** A failure multiplies the estimate. A fixed penalty would look quick beside a service whose calls take seconds. */
const FAILURE_FACTOR = 8;
const MOST_FAILURE_FACTOR = 500;

/** Differences below this are noise, and must not skew the balance. */
export const LATENCY_FLOOR_MS = 5;

export class LatencyEstimate {
  private valueMs = 0;
  private updatedAt = 0;
  private trust: 'new' | 'penalised' | 'measured' = 'new';

  readMs(now: number): number {
    return this.valueMs <= LATENCY_FLOOR_MS ? this.valueMs : this.valueMs * Math.exp((this.updatedAt - now) / DECAY_MS);
  }

  /** The first reply is left out, as it pays for the app's warming up. */
  addSuccess(latencyMs: number, now: number): void {
    const earlierMs = this.trust === 'measured' ? this.readMs(now) : 0;
    const sampleMs = this.trust === 'new' ? 0 : latencyMs;
    this.set(Math.max(sampleMs, earlierMs + (sampleMs - earlierMs) * LEAST_SAMPLE_WEIGHT), now);
    this.trust = 'measured';
  }

  /** For a call that was cut short or refused as wrong: it shows that the instance is no quicker than this. */
  raiseTo(latencyMs: number, now: number): void {
    if (latencyMs > this.readMs(now)) this.set(latencyMs, now);
  }

  /** `typicalMs` is what a good reply from this service takes. */
  addFailure(latencyMs: number, typicalMs: number, now: number): void {
    const baseMs = Math.max(typicalMs, LATENCY_FLOOR_MS);
    const penaltyMs = Math.min(Math.max(this.readMs(now), baseMs) * FAILURE_FACTOR, baseMs * MOST_FAILURE_FACTOR);
    this.set(Math.max(penaltyMs, latencyMs), now);
    this.trust = 'penalised';
  }

  private set(valueMs: number, now: number): void {
    this.valueMs = valueMs;
    this.updatedAt = now;
  }
}
