import { hashText, rendezvousScore } from '@ballast/shared/algorithms/rendezvous';
import type { KeySource } from '@ballast/shared/policies/key-source';
import type { Call } from '../pipeline/call.ts';
import type { Instance } from './instance.ts';
import type { Strategy, WeightOf } from './strategies.ts';

const SESSIONS_PER_GENERATION = 50_000;

/** Which instance has had each recent session, as a hash. It is what tells a draining instance's sessions from new ones. */
export class SessionMemory {
  private newer = new Set<number>();
  private older = new Set<number>();

  has(keyHash: number, instance: Instance): boolean {
    const pair = (keyHash ^ instance.hash) >> 1;
    return this.newer.has(pair) || this.older.has(pair);
  }

  add(keyHash: number, instance: Instance): void {
    if (this.newer.add((keyHash ^ instance.hash) >> 1).size < SESSIONS_PER_GENERATION) return;
    this.older = this.newer;
    this.newer = new Set();
  }
}

/** Sessions by a key that the call carries. Every caller hashes it to the same instance. */
export class KeyedSessions implements Strategy {
  constructor(
    private readonly source: KeySource,
    private readonly weightOf: WeightOf,
    private readonly memory: SessionMemory,
    private readonly withoutKey: Strategy,
  ) {}

  pick(call: Call, open: Instance[], withDraining: Instance[], now: number): Instance {
    const key = call.read(this.source);
    if (key === undefined) return this.withoutKey.pick(call, open, withDraining, now);
    const keyHash = hashText(key);
    const candidates =
      open === withDraining
        ? open
        : withDraining.filter((each) => open.includes(each) || this.memory.has(keyHash, each));
    let best = open[0] as Instance;
    let bestScore = 0;
    for (const instance of candidates) {
      const score = rendezvousScore(keyHash, instance.hash, this.weightOf(instance, now));
      if (score > bestScore) [best, bestScore] = [instance, score];
    }
    return best;
  }

  bind(call: Call, instance: Instance): void {
    const key = call.read(this.source);
    if (key !== undefined) this.memory.add(hashText(key), instance);
  }
}

/** Sessions by a cookie that names the instance. It is issued with the first reply, and again if the session has to move. */
export class IssuedCookie implements Strategy {
  private readonly cookie: KeySource;

  constructor(
    service: string,
    private readonly forNewSessions: Strategy,
  ) {
    this.cookie = { source: 'cookie', argument: `ballast-${service}` };
  }

  pick(call: Call, open: Instance[], withDraining: Instance[], now: number): Instance {
    const named = call.read(this.cookie);
    return (
      withDraining.find((instance) => tagOf(instance) === named) ??
      this.forNewSessions.pick(call, open, withDraining, now)
    );
  }

  bind(call: Call, instance: Instance): void {
    if (call.read(this.cookie) === tagOf(instance)) return;
    call.addReplyHeader('set-cookie', `${this.cookie.argument}=${tagOf(instance)}; Path=/; HttpOnly; SameSite=Lax`);
  }
}

const tagOf = (instance: Instance) => instance.hash.toString(36);
