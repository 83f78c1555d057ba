/**
 * A circuit breaker's states. Open means blocked.
 *
 *   closed ── too many failed or slow calls ──▶ open ── openMs × 2^(earlier trips) ──▶ half-open
 *   half-open ── every trial passes ──▶ closed          half-open ── a trial fails ──▶ open
 */
import { formatDuration } from '../time/duration.ts';
import { CallWindow } from './call-window.ts';

export interface CircuitRules {
  consecutiveFailures: number;
  /** Shares from 0 to 1; Infinity for never. */
  failureRate: number;
  slowCallRate: number;
  slowCallMs: number;
  windowMs: number;
  minimumCalls: number;
  openMs: number;
  maxOpenMs: number;
  trials: number;
}

/** A call is admitted with a ticket, and its result counts only while the phase that issued the ticket lasts. */
export type Ticket = Closed | Trial;

interface Closed {
  state: 'closed';
  since: number;
  rampMs: number;
  failuresInRow: number;
  window: CallWindow;
}

interface Trial {
  state: 'trial';
  of: HalfOpen;
  startedAt: number;
}

interface HalfOpen {
  state: 'half-open';
  running: Set<Trial>;
  passed: number;
}

export type Phase = Closed | { state: 'open'; until: number } | HalfOpen;

export interface CallResult {
  /** `fatal` opens the circuit at once. */
  verdict: 'passed' | 'failed' | 'fatal';
  latencyMs: number;
  /** What went wrong, in a word or two, such as "503". */
  cause: string;
}

const RAMP_START = 0.05;
/** A ramp lets few calls through at first, so it does not wait for a long run of failures. */
const RAMP_FAILURES = 3;
/** A circuit that stays closed this long starts again from the shortest open time. */
const FORGIVE_AFTER_MS = 30_000;

const closed = (since: number, rampMs: number): Closed => ({
  state: 'closed',
  since,
  rampMs,
  failuresInRow: 0,
  window: new CallWindow(),
});

export class Circuit {
  phase: Phase = closed(0, 0);
  /** The reason for the last change, with its numbers. */
  why = '';
  private openedBy = '';
  private trips = 0;

  constructor(private readonly onChange: (from: Phase['state'], now: number) => void) {}

  /** Undefined refuses the call. */
  admit(rules: CircuitRules, now: number, draw: number): Ticket | undefined {
    this.advance(now);
    const { phase } = this;
    if (phase.state === 'closed') return draw < this.rampShare(now) ? phase : undefined;
    if (phase.state === 'open') return undefined;
    // A trial that hangs must not keep the circuit half-open for ever.
    const patienceMs = Math.min(Math.max(rules.openMs, 1000), 10_000);
    for (const trial of phase.running) if (now - trial.startedAt >= patienceMs) phase.running.delete(trial);
    if (phase.passed + phase.running.size >= rules.trials) return undefined;
    const trial: Trial = { state: 'trial', of: phase, startedAt: now };
    phase.running.add(trial);
    return trial;
  }

  /** Without a result, the call says nothing of the service, and only gives its place back. */
  record(ticket: Ticket, result: CallResult | undefined, rules: CircuitRules, now: number): void {
    if (ticket.state === 'trial') ticket.of.running.delete(ticket);
    if (!result || this.phase !== (ticket.state === 'trial' ? ticket.of : ticket)) return;
    const isSlow = result.latencyMs >= rules.slowCallMs;
    if (ticket.state === 'closed') {
      const why = this.reasonToOpen(ticket, result, isSlow, rules, now);
      if (why) this.open(why, rules, now);
    } else if (result.verdict !== 'passed' || isSlow) {
      const fault =
        result.verdict === 'passed' ? `took ${formatDuration(result.latencyMs)}` : `failed (${result.cause})`;
      this.open(`A trial call ${fault}`, rules, now);
    } else if (++ticket.of.passed >= rules.trials) {
      this.enter(closed(now, 0), `${ticket.of.passed} of ${ticket.of.passed} trial calls passed`, now);
    }
  }

  advance(now: number): void {
    if (this.phase.state === 'open' && now >= this.phase.until) this.beginTrials('The open time ended', now);
  }

  beginTrials(why: string, now: number): void {
    this.enter({ state: 'half-open', running: new Set(), passed: 0 }, `${why}. Before that: ${this.openedBy}`, now);
  }

  open(why: string, rules: CircuitRules, now: number): void {
    if (this.phase.state === 'closed' && now - this.phase.since > FORGIVE_AFTER_MS) this.trips = 0;
    this.openedBy = why;
    const openMs = Math.min(rules.openMs * 2 ** this.trips++, Math.max(rules.maxOpenMs, rules.openMs));
    this.enter({ state: 'open', until: now + openMs }, `${why}; open for ${formatDuration(openMs)}`, now);
  }

  /** With a ramp, the share of calls let through grows evenly from a twentieth to all. */
  reset(rampMs: number, now: number): void {
    this.trips = 0;
    this.enter(closed(now, rampMs), rampMs > 0 ? `Reset, ramping up over ${formatDuration(rampMs)}` : 'Reset', now);
  }

  rampShare(now: number): number {
    const { phase } = this;
    if (phase.state !== 'closed' || now - phase.since >= phase.rampMs) return 1;
    return RAMP_START + ((1 - RAMP_START) * (now - phase.since)) / phase.rampMs;
  }

  private reasonToOpen(
    phase: Closed,
    { verdict, cause }: CallResult,
    isSlow: boolean,
    rules: CircuitRules,
    now: number,
  ): string | undefined {
    const isFailed = verdict !== 'passed';
    phase.failuresInRow = isFailed ? phase.failuresInRow + 1 : 0;
    phase.window.add(now, rules.windowMs, isFailed, isSlow);
    if (!isFailed && !isSlow) return undefined;
    if (verdict === 'fatal') return `A fatal reply (${cause})`;
    const allowedInRow = Math.min(rules.consecutiveFailures, this.rampShare(now) < 1 ? RAMP_FAILURES : Infinity);
    if (phase.failuresInRow >= allowedInRow) {
      return `${phase.failuresInRow} ${phase.failuresInRow === 1 ? 'failure' : 'failures'} in a row (last: ${cause})`;
    }
    const { calls, failed, slow } = phase.window.total;
    if (calls < rules.minimumCalls) return undefined;
    const ofCalls = `of ${calls} calls in ${formatDuration(rules.windowMs)}`;
    if (isFailed && failed >= calls * rules.failureRate) return `${failed} ${ofCalls} failed (last: ${cause})`;
    if (isSlow && slow >= calls * rules.slowCallRate)
      return `${slow} ${ofCalls} took over ${formatDuration(rules.slowCallMs)}`;
    return undefined;
  }

  private enter(phase: Phase, why: string, now: number): void {
    const from = this.phase.state;
    this.phase = phase;
    this.why = why;
    this.onChange(from, now);
  }
}
