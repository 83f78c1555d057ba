import { name, rate, wholeNumber } from '@ballast/shared/policies/fields';
import { MAX_CONCURRENCY } from '@ballast/shared/policies/limit-fields';
import type { Policy } from '@ballast/shared/policies/policy';
import { TRPCError } from '@trpc/server';
import * as z from 'zod';
import { expiry, notFound, reason, spanMs } from '../../inputs.ts';
import type { Decide } from '../../mesh/command.ts';
import { type Change, clearOverride, type MeshState, policiesOf, setOverride } from '../../mesh/state.ts';
import { describeOverride, describeSpan } from '../overrides/queries.ts';
import { type Limiter, limitersOf } from './limiters.ts';

export const limitSetting = z
  .strictObject({
    name,
    /** Needed only where limiters of two kinds have this name. */
    kind: z.enum(['rate-limit', 'bulkhead', 'adaptive-limit', 'quota']).optional(),
    action: z.enum(['off', 'set', 'reset']),
    rate: rate.optional(),
    concurrency: wholeNumber(1, MAX_CONCURRENCY).optional(),
    forMs: spanMs,
    reason,
  })
  .refine(({ action, forMs }) => action !== 'reset' || !forMs, 'Only off and set can be for a time')
  .refine((each) => each.action === 'set' || !(each.rate ?? each.concurrency), 'Only set takes a number');

type Setting = z.output<typeof limitSetting>;

export function setLimit(setting: Setting): Decide {
  const { action, rate, concurrency, forMs } = setting;
  return (state, nowMs) => {
    const limiter = findLimiter(state, setting);
    const service = limiter.service === '*' ? undefined : limiter.service;
    const target = { type: 'limit' as const, kind: limiter.kind, name: limiter.name };
    if (action === 'reset') {
      const summary = `Limiter ${limiter.name} follows its policy again`;
      return { action: 'limit.reset', service, summary, changes: [clearOverride(state, { ...target, state: 'off' })] };
    }

    if (action === 'set') checkNumber(limiter, setting);
    const number = { ...(rate && { rate }), ...(concurrency && { concurrency }) };
    const position = action === 'off' ? ('off' as const) : ('changed' as const);
    const override = { ...target, state: position, ...number, ...expiry(forMs, nowMs) };
    const caveat = action === 'set' && limiter.mode !== 'enforce' ? `, but its policy has mode: ${limiter.mode}` : '';
    const summary = describeOverride(override) + describeSpan(forMs) + caveat;
    return { action: `limit.${action}`, service, summary, changes: [setOverride(state, override)] };
  };
}

function findLimiter(state: MeshState, wanted: Setting) {
  const limiters = limitersOf(policiesOf(state)).filter(
    (each): each is Limiter & { kind: NonNullable<Setting['kind']> } => each.kind === (wanted.kind ?? each.kind),
  );
  const [found, other] = limiters.filter((each) => each.name === wanted.name);
  if (!found) {
    const names = limiters.map((each) => each.name);
    throw notFound(wanted.kind ?? 'limiter', wanted.name, names, 'apply a policy that defines it first');
  }
  if (!other) return found;
  const message = `Both ${found.key} and ${other.key} exist. Say which kind, as with --kind ${found.kind}.`;
  throw new TRPCError({ code: 'BAD_REQUEST', message });
}

function checkNumber(limiter: Limiter, { rate, concurrency }: Setting): void {
  const isRate = limiter.rate !== undefined;
  if (isRate ? rate && !concurrency : concurrency && !rate) return;
  const wanted = isRate ? 'a rate, such as 100/s' : 'a concurrency, such as 20';
  throw new TRPCError({ code: 'BAD_REQUEST', message: `The number of ${limiter.key} is ${wanted}. Give that alone.` });
}

/** An override left behind would act again on any later limiter of that name. */
export function clearOrphanedLimits(state: MeshState, policies: readonly Policy[]): Change[] {
  const kept = new Set(limitersOf(policies).map((limiter) => limiter.key));
  return [...state.overrides.values()].flatMap(({ document }) =>
    document.type === 'limit' && !kept.has(`${document.kind}/${document.name}`) ? [clearOverride(state, document)] : [],
  );
}
