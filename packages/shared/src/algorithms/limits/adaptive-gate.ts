/**
 * A gate whose limit follows the app's response times. Call `answered` when the app's reply begins, even if the caller
 * has left: until then the app is still working. A stream therefore holds no permit once its head is out. Call only
 * `leave` for a call that says nothing of the app's speed, such as a refused connection or a quick failure.
 *
 *   longest wait = max(200 ms, 5 × mean latency)
 *   queue = 8 + half of what the app can serve in that wait; one further back would only hold a connection in vain
 *   a call is parked, and gives up its permit, after max(1 s, 20 × typical latency): it is a long poll, or hung
 */
import { AdaptiveLimit } from './adaptive-limit.ts';
import { Chain } from './chain.ts';
import { Gate, type GateSettings } from './gate.ts';
import type { LatencyGoal } from './latency-allowance.ts';
import type { GateCall, Ticket } from './ticket.ts';

export interface AdaptiveSettings {
  goal?: LatencyGoal | undefined;
  queue?: number | undefined;
  maxWaitMs?: number | undefined;
  reserved?: GateSettings['reserved'];
  /** An operator's number, in place of the one that would be found. */
  fixedLimit?: number | undefined;
}

const DEFAULT_QUEUE = 2000;
const MIN_QUEUE = 8;
const MIN_WAIT_MS = 200;
const MIN_PARK_MS = 1000;

export class AdaptiveGate extends Gate {
  private readonly finder = new AdaptiveLimit();
  private readonly running = new Chain<Ticket>();
  private longestQueue = DEFAULT_QUEUE;
  private fixedWaitMs: number | undefined;
  private fixedLimit: number | undefined;
  private typicalMs = Infinity;

  constructor(settings: AdaptiveSettings = {}) {
    super({ limit: Infinity, queue: DEFAULT_QUEUE, maxWaitMs: MIN_WAIT_MS });
    this.tune(settings, 0);
  }

  get meanLatencyMs(): number {
    return this.finder.meanLatencyMs;
  }

  /** Applies a policy edit, and keeps what has been learnt. */
  tune({ goal, queue = DEFAULT_QUEUE, maxWaitMs, reserved, fixedLimit }: AdaptiveSettings, now: number): void {
    this.finder.allowance.goal = goal;
    this.longestQueue = queue;
    this.fixedWaitMs = maxWaitMs;
    this.fixedLimit = fixedLimit;
    const limit = fixedLimit ?? this.finder.limit;
    this.configure({ limit, queue, maxWaitMs: maxWaitMs ?? this.settings.maxWaitMs, reserved }, now);
  }

  override enter(call: GateCall, now: number): Ticket {
    if (this.fixedLimit === undefined) this.parkOldCalls(now);
    return super.enter(call, now);
  }

  /** Learns from the call's latency, and leaves. */
  answered(ticket: Ticket, now: number): void {
    if (ticket.state === 'running' || ticket.state === 'parked') {
      const latencyMs = now - ticket.startedAt;
      // A running estimate of the median, which long polls cannot drag upwards.
      if (this.typicalMs === Infinity) this.typicalMs = latencyMs;
      this.typicalMs = Math.max(1, this.typicalMs * (latencyMs > this.typicalMs ? 1.05 : 0.95));
      if (ticket.state === 'running' && this.fixedLimit === undefined) {
        this.finder.observe(now, latencyMs, ticket.call.route, ticket.concurrency, this.inFlight, this.waiting);
        this.follow();
      }
    }
    this.leave(ticket, now);
  }

  protected override start(ticket: Ticket, now: number): void {
    super.start(ticket, now);
    this.running.push(ticket);
  }

  protected override release(ticket: Ticket): void {
    super.release(ticket);
    this.running.remove(ticket);
  }

  private follow(): void {
    const { limit, meanLatencyMs } = this.finder;
    const maxWaitMs = this.fixedWaitMs ?? Math.max(MIN_WAIT_MS, 5 * meanLatencyMs);
    this.settings.limit = limit;
    this.settings.maxWaitMs = maxWaitMs;
    this.settings.queue = Math.min(this.longestQueue, MIN_QUEUE + Math.ceil((limit * maxWaitMs) / meanLatencyMs / 2));
  }

  private parkOldCalls(now: number): void {
    const startedBefore = now - Math.max(MIN_PARK_MS, 20 * this.typicalMs);
    for (let old = this.running.oldest; old && old.startedAt < startedBefore; old = this.running.oldest) {
      this.release(old);
      old.state = 'parked';
      this.drain(now);
    }
  }
}
