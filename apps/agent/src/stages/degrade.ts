import type { PolicyOf } from '@ballast/shared/policies/policy';
import { OUTCOMES } from '@ballast/shared/protocol/outcome';
import { LocalReply, problem } from '../pipeline/local-reply.ts';
import type { RouteContext } from '../pipeline/route.ts';
import type { Stage } from '../pipeline/stage.ts';

/** The most specific switch that is on answers in the service's place. */
export function degradeStage(context: RouteContext): Stage | undefined {
  const on = new Set(
    context.snapshot.overridesOf('switch').flatMap(({ name, state }) => (state === 'on' ? [name] : [])),
  );
  const policy = context.all('degrade').find(({ name }) => on.has(name));
  const reply = policy && answerOf(policy, policy.name, context);
  return reply && { admit: () => reply };
}

/** The answer that another policy gives in place of its own error, if it names one. */
export function fallbackOf(
  context: RouteContext,
  policy: { name: string; spec: { fallback?: string } },
): LocalReply | undefined {
  const degrade = context.snapshot.named('degrade', policy.spec.fallback);
  return degrade && degrade.mode !== 'off' ? answerOf(degrade, policy.name, context) : undefined;
}

function answerOf({ name, spec }: PolicyOf<'degrade'>, decidedBy: string, { upstream }: RouteContext): LocalReply {
  const detail = `${upstream.service} is switched off by ${name}.`;
  if (spec.action === 'reject') {
    const { 'content-type': _, 'cache-control': __, ...rest } = spec.headers;
    const headers = [...Object.entries(rest).flat(), 'ballast-degraded', name];
    return problem('switched-off', spec.body || detail, { policy: decidedBy, status: spec.status, headers });
  }
  // A stand-in must not outlive its switch in somebody's cache, unless the policy says so.
  const headers = Object.entries({
    'cache-control': 'no-store',
    ...spec.headers,
    'ballast-reason': OUTCOMES.degraded.reason,
    'ballast-policy': decidedBy,
    'ballast-degraded': name,
  }).flat();
  const status = spec.status ?? 200;
  return new LocalReply(status < 500 ? 'degraded' : 'switched-off', status, headers, Buffer.from(spec.body), detail);
}
