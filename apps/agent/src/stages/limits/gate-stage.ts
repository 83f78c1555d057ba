import { AdaptiveGate } from '@ballast/shared/algorithms/limits/adaptive-gate';
import type { GateCall, GateRefusal, Priority, Ticket } from '@ballast/shared/algorithms/limits/ticket';
import type { KeySource } from '@ballast/shared/policies/key-source';
import type { Clock } from '@ballast/shared/time/clock';
import type { Call } from '../../pipeline/call.ts';
import type { LocalReply } from '../../pipeline/local-reply.ts';
import type { Admission, Hold, Result, Stage } from '../../pipeline/stage.ts';
import { routeShape } from '../../telemetry/route-shape.ts';
import type { Gates, TimedGate } from './gates.ts';

const WHY: Record<GateRefusal, string> = {
  'queue-full': 'every permit is taken and the queue is full',
  'waited-too-long': 'calls wait too long for a permit',
  deadline: 'calls run out of time while they wait for a permit',
};

export const BY_TENANT: KeySource = { source: 'tenant', argument: '' };

export interface GateRule {
  gates: Gates;
  clock: Clock;
  /** Each value has a gate of its own. */
  gatePer: KeySource | undefined;
  /** Each value gets a fair share of a gate. */
  fairPer: KeySource;
  refusal: LocalReply;
  isShadow: boolean;
  outlivesCaller: boolean;
}

export function gateStage(rule: GateRule): Stage {
  rule.gates.meter.isShadow = rule.isShadow;
  return { admit: (call, now, admission) => new Passage(rule, call, admission).enter(now) };
}

/** One call's way through a bulkhead or an adaptive limit. In shadow mode the call goes ahead whatever its ticket says. */
class Passage implements GateCall, Hold {
  isWaiting = false;
  readonly tenant: string;
  private readonly timed: TimedGate;
  private ticket!: Ticket;
  private hasPermit = false;

  constructor(
    private readonly rule: GateRule,
    private readonly call: Call,
    private readonly admission: Admission,
  ) {
    this.tenant = call.read(rule.fairPer) ?? '';
    this.timed = rule.gates.offer((rule.gatePer && call.read(rule.gatePer)) ?? '');
  }

  get weight(): number {
    return this.rule.fairPer.source === 'tenant' ? (this.call.profile?.weight ?? 1) : 1;
  }

  get priority(): Priority {
    return this.call.priority;
  }

  get deadline(): number {
    return this.call.waitsUntil;
  }

  get route(): string {
    return this.call.method + routeShape(this.call.request.target);
  }

  get outlivesCaller(): boolean {
    return this.hasPermit && this.rule.outlivesCaller && !this.rule.isShadow;
  }

  enter(now: number): Hold | LocalReply | undefined {
    const { rule, timed } = this;
    const { meter } = rule.gates;
    const { state } = (this.ticket = timed.gate.enter(this, now));
    if (rule.isShadow || state === 'running') meter.serve(0);
    if (state === 'running') {
      this.takePermit();
    } else if (state === 'waiting') {
      this.isWaiting = !rule.isShadow;
      meter.queued++;
      timed.arm(now);
    } else {
      return this.turnAway(state as GateRefusal, now);
    }
    return this;
  }

  admitted(): void {
    const { ticket, rule } = this;
    rule.gates.meter.queued--;
    this.takePermit();
    if (rule.isShadow) {
      // The app has had the call all along.
      ticket.startedAt = ticket.enteredAt;
      return;
    }
    rule.gates.meter.serve(ticket.startedAt - ticket.enteredAt);
    this.isWaiting = false;
    this.admission.proceed();
  }

  refused(why: GateRefusal): void {
    this.rule.gates.meter.queued--;
    const refusal = this.turnAway(why, this.rule.clock.now());
    if (refusal) this.admission.proceed(refusal);
  }

  /** An adaptive limit's permit ends here, so a stream holds none. A quick error says nothing of the app's speed. */
  answered({ outcome, latencyMs }: Result, now: number): void {
    const { gate } = this.timed;
    if (!(gate instanceof AdaptiveGate)) return;
    if (this.hasPermit && (outcome === 'ok' || latencyMs > gate.meanLatencyMs)) gate.answered(this.ticket, now);
    this.release(now);
  }

  release(now: number): void {
    const { ticket, timed, rule } = this;
    const wasWaiting = ticket.state === 'waiting';
    if (wasWaiting) rule.gates.meter.queued--;
    else if (this.hasPermit) rule.gates.meter.inFlight--;
    else return;
    this.hasPermit = false;
    timed.gate.leave(ticket, now);
    rule.gates.onLeft(timed, wasWaiting && !rule.isShadow, now);
  }

  private takePermit(): void {
    this.hasPermit = true;
    this.rule.gates.meter.inFlight++;
    if (!this.rule.isShadow) this.call.pressure = Math.max(this.call.pressure, this.timed.gate.pressure);
  }

  private turnAway(why: GateRefusal, now: number): LocalReply | undefined {
    const { call, timed } = this;
    const { gates, isShadow, refusal } = this.rule;
    gates.meter.refuse(WHY[why], now);
    gates.onLeft(timed, false, now);
    if (isShadow) return undefined;
    if (refusal.status >= 400) call.addReplyHeader('retry-after', '1');
    if (timed.gate.limit < Infinity) {
      const label = `"${gates.meter.name.name}"`;
      call.addReplyHeader('ratelimit-policy', `${label};q=${timed.gate.limit};qu="concurrent-requests"`);
      call.addReplyHeader('ratelimit', `${label};r=0;t=1`);
    }
    return refusal;
  }
}
