import { isName } from '@ballast/shared/policies/fields';
import type { PolicyOf } from '@ballast/shared/policies/policy';
import { DURABLE_OPERATIONS } from '@ballast/shared/protocol/durable-operations';
import { KEY_ADVICE, KEY_HEADER, readKey } from '@ballast/shared/protocol/idempotency-key';
import { INGRESS } from '@ballast/shared/protocol/snapshot';
import { withoutHeaders } from '../message/headers.ts';
import { isTunnel } from '../message/message.ts';
import type { Call } from '../pipeline/call.ts';
import { LocalReply, problem } from '../pipeline/local-reply.ts';
import type { RouteContext, Runtime } from '../pipeline/route.ts';
import { refusalReply } from '../pipeline/server-refusal.ts';
import type { Admission, Hold, Stage } from '../pipeline/stage.ts';
import { wholeBody } from '../pipeline/whole-body.ts';
import { keyRuleFor } from './idempotency/rule.ts';

const WAITING: Hold = { isWaiting: true };
/** RFC 7240, section 2: preferences are separated by commas, which a quoted value may also hold. */
const PREFERENCE = /(?:"(?:[^"\\]|\\.)*"|[^,])+/g;
const CALLBACK = /^(?:http:\/\/)?([^/.:?#]+)(?:\.localhost|\.service\.consul)?(?::\d+)?(\/[\x21-\x7e]*)?$/i;
const BAD_CALLBACK = problem(
  'bad-request',
  'ballast-callback must name a service in the mesh and a path, such as http://orders/exports/done.',
);

interface AsyncRoute {
  policy: PolicyOf<'async'>;
  runtime: Runtime;
  credentials: string[] | undefined;
}

const isAsync = (preference: string) => /^respond-async\s*(;|$)/i.test(preference);

function preferencesOf(call: Call): string[] {
  return call.headerValues('prefer').flatMap((line) => line.match(PREFERENCE)?.map((each) => each.trim()) ?? []);
}

/** Stores a call that asks for it, and answers 202. Only an app's own calls to a service with agents can be stored. */
export function asyncStage(context: RouteContext): Stage | undefined {
  const policy = context.mostSpecific('async');
  if (!policy || context.caller === INGRESS || context.upstream.kind !== 'mesh') return undefined;
  const route = { policy, runtime: context.runtime, credentials: keyRuleFor(context)?.credentials };
  return {
    admit(call, _, admission) {
      if (!preferencesOf(call).some(isAsync) || isTunnel(call.request) || call.isGrpc) return undefined;
      void accept(call, admission, route).then((reply) => admission.proceed(reply));
      return WAITING;
    },
  };
}

async function accept(call: Call, admission: Admission, { policy, runtime, credentials }: AsyncRoute) {
  const { request, service, tenant } = call;
  const keys = call.headerValues(KEY_HEADER);
  const idempotencyKey = readKey(keys);
  if (keys.length > 0 && idempotencyKey === undefined) return problem('bad-request', KEY_ADVICE);
  const [, host = '', path = '/'] = CALLBACK.exec(call.callback ?? '') ?? [];
  const callback = call.callback === undefined ? undefined : { service: host.toLowerCase(), path };
  if (callback && !isName(callback.service)) return BAD_CALLBACK;
  const { maxBodyBytes } = policy.spec;
  const body = await wholeBody(call, admission, maxBodyBytes);
  if (!body) {
    const detail = `An asynchronous call may have a body of ${maxBodyBytes} bytes at most.`;
    return problem('too-large', detail, { policy: policy.name });
  }

  const headers = withoutHeaders(request.headers, (name) => name === 'prefer' || name === KEY_HEADER);
  for (const preference of preferencesOf(call)) if (!isAsync(preference)) headers.push('prefer', preference);
  const { method, target } = request;
  const input = { tenant, idempotencyKey, policy: policy.name, service, method, path: target, headers, body, callback };
  const { output, refusal } = await runtime.server.ask(DURABLE_OPERATIONS.acceptCall, { ...input, credentials });
  if (refusal) return refusalReply(refusal);

  const location = `${runtime.adminUrl}/v1/operations/${output.id}`;
  const replyHeaders = Object.entries({
    'content-type': 'application/json',
    'cache-control': 'no-store',
    location,
    'preference-applied': 'respond-async',
    'ballast-reason': 'accepted',
    'ballast-policy': policy.name,
    ...(output.isReplay && { 'idempotent-replayed': 'true' }),
  }).flat();
  return new LocalReply('accepted', 202, replyHeaders, Buffer.from(JSON.stringify({ id: output.id, location })), '');
}
