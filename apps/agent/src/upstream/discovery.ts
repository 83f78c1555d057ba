import type { Clock, Timer } from '@ballast/shared/time/clock';
import type { Call } from '../pipeline/call.ts';
import { type LocalReply, problem } from '../pipeline/local-reply.ts';
import type { Admission, Hold, Stage } from '../pipeline/stage.ts';

const LONGEST_WAIT_MS = 3000;
const MAX_WAITING = 10_000;
const TOO_MANY = problem('overloaded', `${MAX_WAITING} calls are already waiting for the registry.`);

/** Holds the first calls to a service until the registry has answered, or has taken too long. */
export class DiscoveryWait implements Stage {
  private readonly waiting = new Set<Admission>();
  private timer: Timer | undefined;

  constructor(clock: Clock) {
    this.timer = clock.setTimer((wait) => wait.end(), LONGEST_WAIT_MS, this);
  }

  admit(_: Call, __: number, admission: Admission): Hold | LocalReply | undefined {
    if (!this.timer) return undefined;
    if (this.waiting.size >= MAX_WAITING) return TOO_MANY;
    this.waiting.add(admission);
    return { isWaiting: true, release: () => void this.waiting.delete(admission) };
  }

  end(): void {
    this.timer?.close();
    this.timer = undefined;
    for (const admission of this.waiting) admission.proceed();
    this.waiting.clear();
  }
}
