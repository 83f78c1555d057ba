import type { Ending, StoredReply } from '@ballast/shared/protocol/idempotency';
import { KEY_ADVICE } from '@ballast/shared/protocol/idempotency-key';
import type { Downstream } from '../../message/message.ts';
import { MAX_KEYED_CALLS } from '../../link/key-store.ts';
import type { Call } from '../../pipeline/call.ts';
import { LocalReply, problem } from '../../pipeline/local-reply.ts';
import type { KeyRule } from './rule.ts';

export const NOT_KEPT = 'reply-not-kept';

/** The app's own reply, given again. */
class Replay extends LocalReply {
  constructor(private readonly stored: StoredReply) {
    super('replayed', stored.status, [...stored.headers, 'Idempotent-Replayed', 'true'], Buffer.from(stored.body), '');
  }

  override sendTo(downstream: Downstream, call: Call): void {
    const { status, body } = this;
    const { trailers } = this.stored;
    const headers = this.headers.concat(call.replyHeaders ?? []);
    const length = trailers || call.isGrpc || status === 204 || status === 304 ? undefined : body.length;
    const isLast = body.length === 0 && !trailers;
    downstream.writeHead({ status, statusText: undefined, headers, length, verdict: this.outcome, isLast });
    if (body.length > 0) downstream.write(body);
    downstream.end(trailers);
  }
}

export function replay(
  { status, reply }: Extract<Ending, { type: 'answered' }>,
  call: Call,
  policy: string,
): LocalReply {
  if (reply) return new Replay(reply);
  // The server goes by the status, and would only try again.
  if (call.delivery) return new Replay({ status, headers: ['ballast-reason', NOT_KEPT], body: new Uint8Array() });
  const detail = `The call with this key has run and was answered with ${status}, but that reply was too long to store, or broke off.`;
  return problem(NOT_KEPT, detail, { policy });
}

export type KeyRefusals = ReturnType<typeof keyRefusals>;

export function keyRefusals({ policy, requiredBy, formFields, maxBodyBytes }: KeyRule) {
  const fields = formFields.map((field) => `, or the form field ${field}`).join('');
  const by = { policy };
  return {
    missing: problem('bad-request', `This route needs an Idempotency-Key header${fields}.`, { policy: requiredBy }),
    badKey: problem('bad-request', KEY_ADVICE, by),
    badForm: problem('bad-request', 'The body is not the form that its Content-Type announces.', by),
    tooLarge: problem(
      'too-large',
      `A call with an idempotency key may have a body of ${maxBodyBytes} bytes at most.`,
      by,
    ),
    full: problem(
      'overloaded',
      `This instance has ${MAX_KEYED_CALLS} calls with keys, or 256 MiB of them, under way.`,
      by,
    ),
    away: problem('store-unavailable', 'The store of idempotency keys cannot be reached, so the call was not run.', by),
    mismatch: problem('key-mismatch', 'This key was used with another method, URL, body or credential.', by),
    running: problem('key-in-use', 'The first call with this key is still running.', {
      policy,
      headers: ['retry-after', '1'],
    }),
    unknown: problem(
      'key-unknown',
      'The first call with this key may have run, and its reply was lost. An operator can settle the key in the console.',
      by,
    ),
    fenced: problem('key-mismatch', 'This key is a saga step’s, and its compensation or confirmation has begun.', {
      policy,
      status: 409,
    }),
    absent: problem('key-unknown', 'The store has no record of this key.', by),
  };
}
