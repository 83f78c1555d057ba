import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { withoutQuery } from '@ballast/shared/policies/path-rule';
import { type Claim, type ClaimAnswer, MAX_SHOWN_PATH } from '@ballast/shared/protocol/idempotency';
import { KEY_HEADER, readKey } from '@ballast/shared/protocol/idempotency-key';
import type { KeyStore, Room } from '../../link/key-store.ts';
import type { Call } from '../../pipeline/call.ts';
import type { LocalReply } from '../../pipeline/local-reply.ts';
import type { Admission, Hold } from '../../pipeline/stage.ts';
import { wholeBody } from '../../pipeline/whole-body.ts';
import { fingerprint, formValue, isForm } from './fingerprint.ts';
import { isRepeat, NOT_ENFORCED } from './key-mark.ts';
import { type KeyRefusals, replay } from './replies.ts';
import type { ReplyRecorder } from './reply-recorder.ts';
import type { KeyRule } from './rule.ts';

const FIRST_POLL_MS = 10;
const LONGEST_POLL_MS = 250;

export interface KeyedRoute {
  rule: KeyRule;
  refusals: KeyRefusals;
  store: KeyStore;
}

/** For a call with no key, or one that the agent made and that cannot be used. It may run once, so a repeat may not. */
export function withoutKey({ rule, refusals }: KeyedRoute, call: Call): LocalReply | undefined {
  if (rule.requiredBy !== undefined) return refusals.missing;
  return isRepeat(call.keyMark) ? NOT_ENFORCED : undefined;
}

/** One call's wait in the idempotency stage: its body is read, its key found and claimed, and then it runs or is answered. */
export class KeyedCall implements Hold {
  readonly isWaiting = true;
  private isOver = false;

  constructor(
    private readonly route: KeyedRoute,
    private readonly call: Call,
    private readonly recorder: ReplyRecorder,
    private readonly room: Room,
  ) {}

  release(): void {
    this.isOver = true;
    this.room.giveBack();
  }

  /** Undefined lets the call go on to the app. */
  async decide(admission: Admission): Promise<LocalReply | undefined> {
    const { call } = this;
    const { rule, refusals } = this.route;
    const body = await wholeBody(call, admission, rule.maxBodyBytes);
    if (body && !this.isOver) this.room.resize(body.length);
    const sent = call.headerValues(KEY_HEADER);
    const isOwn = sent.length > 0 && !call.keyMark?.isMade;
    const mayBeInForm = !isOwn && rule.formFields.length > 0 && isForm(call.request);
    if (!body) return isOwn || mayBeInForm ? refusals.tooLarge : withoutKey(this.route, this.call);

    const field = mayBeInForm ? await formValue(call.request, body, rule.formFields).catch(() => null) : undefined;
    if (field === null) return refusals.badForm;
    const isMade = !isOwn && field === undefined;
    if (isMade && (sent.length === 0 || rule.requiredBy !== undefined)) return withoutKey(this.route, this.call);
    const key = readKey(field === undefined ? sent : [field]);
    return key === undefined ? refusals.badKey : this.claim(this.claimOf(key, body, isMade));
  }

  private claimOf(key: string, body: Buffer, isMade: boolean): Claim {
    const { caller, tenant, request, delivery, keyMark } = this.call;
    const { credentials, keepMs } = this.route.rule;
    const sender = isMade ? 'agent' : 'caller';
    return {
      caller,
      tenant,
      key,
      run: randomUUID(),
      ...fingerprint(request, body, credentials),
      method: request.method.slice(0, 32),
      path: withoutQuery(request.target).slice(0, MAX_SHOWN_PATH),
      keepMs,
      origin: delivery ? 'delivery' : sender,
      rerunFrom: delivery?.rerunFrom,
      onlyAsks: keyMark?.turn === 'ask',
    };
  }

  private async claim(claim: Claim): Promise<LocalReply | undefined> {
    const { rule, refusals, store } = this.route;
    const answer = await this.waitForFirstCall(claim);
    if (!answer) return claim.origin === 'agent' ? withoutKey(this.route, this.call) : refusals.away;
    if (answer.type === 'answered') return replay(answer, this.call, rule.policy);
    if (answer.type !== 'granted') return refusals[answer.type];
    if (this.isOver) void store.end(claim, { type: 'freed' });
    else this.recorder.record({ limitBytes: rule.maxBodyBytes, store: (ending) => store.end(claim, ending) });
    if (answer.after !== undefined) this.call.request.headers.push('ballast-repeats', answer.after);
    return undefined;
  }

  /** The first call may be at any instance, so the store is asked again and again. */
  private async waitForFirstCall(claim: Claim): Promise<ClaimAnswer | undefined> {
    const { rule, store } = this.route;
    const giveUpAt = performance.now() + rule.waitMs;
    for (let pauseMs = FIRST_POLL_MS; !this.isOver; pauseMs = Math.min(2 * pauseMs, LONGEST_POLL_MS)) {
      const answer = await store.claim(claim);
      if (answer?.type !== 'running' || performance.now() + pauseMs > giveUpAt) return answer;
      await sleep(pauseMs);
    }
    return undefined;
  }
}
