import { seeded } from '@ballast/shared/algorithms/limits/testing/random';

/** Time that moves only when told to, and seeded chance. */
export class ManualClock {
  time = 1_000_000;
  timers = new Set();

  constructor(seed = 1) {
    this.random = seeded(seed);
  }

  now = () => this.time;

  setTimer(run, delayMs, argument?) {
    const timer = { at: this.time + delayMs, run: () => run(argument), close: () => void this.timers.delete(timer) };
    this.timers.add(timer);
    return timer;
  }

  advance(ms) {
    const end = this.time + ms;
    for (;;) {
      let next;
      for (const timer of this.timers) if (timer.at <= end && (!next || timer.at < next.at)) next = timer;
      if (!next) break;
      next.close();
      this.time = Math.max(this.time, next.at);
      next.run();
    }
    this.time = end;
  }
}
