/**
 * Finds the concurrency that an app can bear. Past that point latency grows in step with concurrency; short of it, or
 * when the cause lies elsewhere, it does not. Each window of answers gives a slowdown (see `LatencyBaseline`):
 *
 *   open     No limit. Calls that are slow, with a backlog that keeps growing, start a probe.
 *   probing  Halve the limit until latency stops falling, or is back at a trusted baseline. That is the new baseline.
 *   holding  limit ×= e^(allowance − slowdown). Probe now and then, or when the limit sinks. Open when nobody waits.
 *
 * docs/decisions/adaptive-limit.md gives the reasons.
 */
import { LatencyAllowance } from './latency-allowance.ts';
import { LatencyBaseline } from './latency-baseline.ts';

interface Open {
  name: 'open';
  /** Set from the first of a run of slow windows. */
  slow?: { since: number; inFlight: number } | undefined;
}
/** The measurement before this one, at twice the limit. */
interface Probing {
  name: 'probing';
  limit: number;
  slowdown: number;
}
interface Holding {
  name: 'holding';
  peak: number;
  /** Windows left before the next probe. */
  windows: number;
  calmWindows: number;
}

const SLOW = Math.log(1.3);
/** Halving an overloaded app's concurrency takes ln 2 off its slowdown. Less than this, and the knee was passed. */
const REAL_FALL = 0.3;
const AT_BASELINE = 0.1;
/** Longer than a pause for garbage collection or scheduling. */
const STALL_MS = 30;
const WINDOWS_BETWEEN_PROBES = 100;
const WINDOWS_BEFORE_SECOND_OPINION = 6;
const TRUSTED_AFTER_CALLS = 100;

export class AdaptiveLimit {
  readonly allowance = new LatencyAllowance();
  meanLatencyMs = 0;
  private readonly window = new LatencyBaseline();
  private phase: Open | Probing | Holding = { name: 'open' };
  private exactLimit = Infinity;
  private answers = 0;
  private baselineCalls = 0;
  private windowStart = -Infinity;
  /** Answers to pass over, because their calls began under the previous limit. */
  private settling = 0;
  private lastQueuedAt = -Infinity;

  /** Infinity while the app shows no sign of overload. */
  get limit(): number {
    return Math.ceil(this.exactLimit);
  }

  /** `concurrency` is the calls in flight when this one began; `inFlight` and `waiting` are the counts now. */
  observe(
    now: number,
    latencyMs: number,
    route: string | number,
    concurrency: number,
    inFlight: number,
    waiting: number,
  ): void {
    const { phase, window } = this;
    this.meanLatencyMs += (latencyMs - this.meanLatencyMs) / Math.min(++this.answers, 20);
    if (waiting > 0) this.lastQueuedAt = now;
    if (phase.name === 'holding' && waiting > 0) this.allowance.observe(latencyMs);
    if (this.settling > 0) {
      if (inFlight <= this.limit) this.settling--;
      this.windowStart = now;
      return;
    }
    window.add(route, latencyMs, concurrency);
    if (!this.windowIsFull(now)) return;
    if (phase.name === 'open') this.watch(phase, now, inFlight);
    else if (phase.name === 'probing') this.judgeProbe(phase);
    else this.hold(phase, now);
    window.startWindow();
    this.windowStart = now;
  }

  /** Noisy latency needs more calls. Spotting overload must be quick; setting the limit must be exact. */
  private windowIsFull(now: number): boolean {
    const { calls, noise } = this.window;
    const elapsedMs = now - this.windowStart;
    if (this.phase.name === 'open') return calls >= Math.max(3, 25 * noise) && elapsedMs >= 5;
    return calls >= Math.max(4, 100 * noise) && elapsedMs >= Math.max(STALL_MS, this.meanLatencyMs / 2);
  }

  private watch(phase: Open, now: number, inFlight: number): void {
    const { slowdown, error, concurrency, calls } = this.window;
    if (slowdown < SLOW + (phase.slow ? 0 : 2 * error)) {
      phase.slow = undefined;
      this.window.learn();
      this.baselineCalls += calls;
      return;
    }
    const slow = (phase.slow ??= { since: now, inFlight });
    if (now - slow.since < STALL_MS) return;
    // After an unrelated rise, noisy calls go on piling up for a few latencies before they level off.
    const backlogGrew =
      inFlight > (1.2 + Math.min(1.3, 1.5 * this.window.noise)) * slow.inFlight + 2 * Math.sqrt(slow.inFlight);
    if (backlogGrew) this.probe(concurrency);
  }

  private probe(from: number): void {
    this.phase = { name: 'probing', limit: from, slowdown: this.window.slowdown };
    this.setLimit(Math.round(from / 2));
  }

  private judgeProbe(before: Probing): void {
    const { slowdown, error } = this.window;
    const fall = before.slowdown - slowdown;
    const atBaseline = this.baselineCalls >= TRUSTED_AFTER_CALLS && Math.abs(slowdown) < AT_BASELINE + error;
    if (!atBaseline && fall > REAL_FALL && this.limit > 1) {
      this.probe(this.limit);
      return;
    }
    this.window.adopt(atBaseline ? 0.3 : 1);
    // Noise can end a descent early, so a baseline is trusted only once a second probe has agreed with it.
    const agreed = Math.abs(slowdown) < AT_BASELINE + error;
    this.baselineCalls = agreed ? TRUSTED_AFTER_CALLS : 0;
    const windows = agreed ? WINDOWS_BETWEEN_PROBES : WINDOWS_BEFORE_SECOND_OPINION;
    const knee = Math.max(this.limit, before.limit / Math.exp(Math.max(0, fall)));
    this.setLimit(knee * Math.exp(this.allowance.value));
    this.phase = { name: 'holding', peak: this.exactLimit, windows, calmWindows: 0 };
  }

  private hold(phase: Holding, now: number): void {
    const { slowdown, error } = this.window;
    if (now - this.lastQueuedAt > Math.max(2000, 10 * this.meanLatencyMs)) {
      this.phase = { name: 'open' };
      this.exactLimit = Infinity;
      return;
    }
    // A limit that nobody met says nothing of the app's capacity.
    if (this.lastQueuedAt < this.windowStart) return;
    phase.calmWindows = slowdown + error < AT_BASELINE ? phase.calmWindows + 1 : 0;
    const gain = phase.calmWindows > 1 ? 2 : 0.5;
    const next = this.exactLimit * Math.min(2, Math.exp(gain * (this.allowance.value - slowdown)));
    const sinking = next < 0.6 * phase.peak;
    if (phase.calmWindows === 0) phase.windows--;
    const baselineIsStale = slowdown + 2 * error < -AT_BASELINE;
    if (sinking || baselineIsStale || phase.windows <= 0) this.probe(this.limit);
    else this.setLimit(next);
    phase.peak = Math.max(phase.peak, next);
  }

  private setLimit(limit: number): void {
    this.exactLimit = Math.max(0.7, limit);
    this.settling = this.limit;
  }
}
