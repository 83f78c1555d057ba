import type { Clock, Timer } from '@ballast/shared/time/clock';

interface Sleeper {
  onAlarm(now: number): void;
}

/** One timer for all of a call's time limits. It is moved only forward; a sleeper woken too soon sets it again. */
export class Alarm {
  private timer: Timer | undefined;
  private dueAt = Infinity;

  constructor(
    private readonly clock: Clock,
    private readonly sleeper: Sleeper,
  ) {}

  ringBy(dueAt: number, now: number): void {
    if (dueAt >= this.dueAt) return;
    this.timer?.close();
    this.dueAt = dueAt;
    this.timer = this.clock.setTimer(Alarm.ring, Math.max(1, dueAt - now), this);
  }

  cancel(): void {
    this.timer?.close();
    this.timer = undefined;
    this.dueAt = Infinity;
  }

  private static ring(this: void, alarm: Alarm): void {
    alarm.timer = undefined;
    alarm.dueAt = Infinity;
    alarm.sleeper.onAlarm(alarm.clock.now());
  }
}
