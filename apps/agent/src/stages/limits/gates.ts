import type { Gate } from '@ballast/shared/algorithms/limits/gate';
import type { LimiterName } from '@ballast/shared/protocol/limits';
import { OVERFLOW } from '@ballast/shared/protocol/report';
import type { Clock } from '@ballast/shared/time/clock';
import { Alarm } from '../../pipeline/alarm.ts';
import type { RouteContext } from '../../pipeline/route.ts';
import type { StageState } from '../../pipeline/state-store.ts';
import { type Gauges, type LimiterCounts, LimiterMeter } from '../../telemetry/limiter-meter.ts';

const MAX_GATES = 50_000;
/** Up to this many are kept while idle, which spares the usual keys a new gate for each call. */
const IDLE_GATES = 1000;
const MAX_SATURATION = 100;

/** A gate with the timer that ends its waiters' wait. */
export class TimedGate<Kind extends Gate = Gate> {
  private readonly alarm: Alarm;

  constructor(
    readonly gate: Kind,
    readonly key: string,
    clock: Clock,
  ) {
    this.alarm = new Alarm(clock, this);
  }

  arm(now: number): void {
    if (this.gate.waiting > 0) this.alarm.ringBy(this.gate.nextExpiry, now);
    else this.alarm.cancel();
  }

  onAlarm(now: number): void {
    this.gate.expire(now);
    this.arm(now);
  }
}

/** What a bulkhead or an adaptive limit remembers: a gate for each key that has calls. */
export class Gates<Kind extends Gate = Gate> implements StageState, Gauges {
  readonly meter: LimiterMeter;
  isCapacity = false;
  private readonly byKey = new Map<string, TimedGate<Kind>>();
  private readonly clock: Clock;
  private create!: () => Kind;
  private terms = '';
  /** An adaptive limit is lifted when the overload ends, and its last value is still the best guess at capacity. */
  private lastLimit = Infinity;
  private pressureSum = 0;
  private gaveUp = 0;

  constructor({ runtime, upstream }: RouteContext, { kind, name }: Omit<LimiterName, 'service'>) {
    this.clock = runtime.clock;
    this.meter = new LimiterMeter(runtime.telemetry, { kind, name, service: upstream.service }, this);
  }

  /** Calls that run or wait keep their places through an edit. */
  configure<Settings>(
    settings: Settings,
    create: (settings: Settings) => Kind,
    update: (gate: Kind, settings: Settings, now: number) => void,
  ): void {
    const terms = JSON.stringify(settings);
    if (terms === this.terms) return;
    this.terms = terms;
    this.create = () => create(settings);
    for (const { gate } of this.byKey.values()) update(gate, settings, this.clock.now());
  }

  /** Counts a call, and gives the gate for it. */
  offer(key: string): TimedGate<Kind> {
    const timed = this.byKey.get(key) ?? this.add(key);
    const { limit, inFlight } = timed.gate;
    if (limit < Infinity) this.lastLimit = limit;
    this.pressureSum += Math.min(1, inFlight / this.lastLimit);
    this.meter.offer();
    return timed;
  }

  onLeft(timed: TimedGate<Kind>, wasWaiting: boolean, now: number): void {
    const { gate, key } = timed;
    if (wasWaiting) this.gaveUp++;
    timed.arm(now);
    if (this.byKey.size > IDLE_GATES && gate.inFlight + gate.waiting === 0 && this.byKey.get(key) === timed)
      this.byKey.delete(key);
  }

  get limit(): number | undefined {
    const [any] = this.byKey.values();
    return any && any.gate.limit < Infinity ? any.gate.limit : undefined;
  }

  /** The share of permits that arriving calls found taken, times the calls that came for each one that got in. */
  takeSaturation({ offered, served, refused, wouldRefuse }: LimiterCounts): number {
    const { pressureSum, gaveUp } = this;
    this.pressureSum = this.gaveUp = 0;
    if (offered === 0) return Math.min(1, this.meter.inFlight / this.lastLimit);
    const excess = (refused + wouldRefuse + gaveUp) / Math.max(1, served - wouldRefuse);
    return Math.min(MAX_SATURATION, (pressureSum / offered) * (1 + excess));
  }

  close(): void {
    this.meter.close();
  }

  private add(key: string): TimedGate<Kind> {
    if (this.byKey.size >= MAX_GATES && key !== OVERFLOW) return this.byKey.get(OVERFLOW) ?? this.add(OVERFLOW);
    const timed = new TimedGate(this.create(), key, this.clock);
    this.byKey.set(key, timed);
    return timed;
  }
}
