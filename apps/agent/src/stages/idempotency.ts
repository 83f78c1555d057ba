import { KEY_HEADER } from '@ballast/shared/protocol/idempotency-key';
import { findHeader } from '../message/headers.ts';
import type { Downstream } from '../message/message.ts';
import type { Call } from '../pipeline/call.ts';
import type { Route, RouteContext } from '../pipeline/route.ts';
import type { Stage } from '../pipeline/stage.ts';
import { isForm } from './idempotency/fingerprint.ts';
import { KeyedCall, type KeyedRoute, withoutKey } from './idempotency/keyed-call.ts';
import { keyRefusals } from './idempotency/replies.ts';
import { ReplyRecorder } from './idempotency/reply-recorder.ts';
import { keyRuleFor, takesKey } from './idempotency/rule.ts';

export interface ServingKeys {
  stage: Stage;
  /** What else the route needs: to see each reply, and to know when the app may have seen a request. */
  hooks: Pick<Route, 'interpose' | 'attemptStages'>;
}

/** The first call with a key runs, and its reply is stored for every repeat. */
export function servingKeys(context: RouteContext): ServingKeys | undefined {
  const rule = keyRuleFor(context);
  if (!rule) return undefined;
  const { clock, keys: store } = context.runtime;
  const route: KeyedRoute = { rule, store, refusals: keyRefusals(rule) };
  const recorders = new WeakMap<Call, ReplyRecorder>();

  const interpose = (call: Call, caller: Downstream) => {
    const { request } = call;
    const mayHaveKey =
      findHeader(request.headers, KEY_HEADER) !== undefined || (rule.formFields.length > 0 && isForm(request));
    if (!mayHaveKey || !takesKey(request)) return caller;
    const recorder = new ReplyRecorder(call, caller, clock);
    recorders.set(call, recorder);
    return recorder;
  };

  const stage: Stage = {
    admit(call, _, admission) {
      const { request } = call;
      const recorder = recorders.get(call);
      if (!recorder) return takesKey(request) ? withoutKey(route, call) : undefined;
      const bytes = request.body === undefined ? 0 : Math.min(request.length ?? Infinity, rule.maxBodyBytes);
      const room = store.reserve(bytes);
      if (!room)
        return call.keyMark?.isMade && rule.formFields.length === 0 ? withoutKey(route, call) : route.refusals.full;
      const keyed = new KeyedCall(route, call, recorder, room);
      void keyed.decide(admission).then((reply) => admission.proceed(reply));
      return keyed;
    },
  };

  const noteSending: Stage = {
    admit(call) {
      const recorder = recorders.get(call);
      if (recorder) recorder.isSent = true;
      return undefined;
    },
  };
  return { stage, hooks: { interpose, attemptStages: [noteSending] } };
}
