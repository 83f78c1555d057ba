import { name, rate } from '@ballast/shared/policies/fields';
import { parseRate, type Rate } from '@ballast/shared/time/rate';
import { TRPCError } from '@trpc/server';
import * as z from 'zod';
import type { Context } from '../../context.ts';
import { notFound, optionalText, page, paging, reason, text } from '../../inputs.ts';
import { policiesOf } from '../../mesh/state.ts';
import { operator, router, viewer } from '../../trpc.ts';
import { discard, replay, setPaused } from './commands.ts';
import { deliveryId } from './message.ts';
import { listCauses, listDeadLetters, listTopics, readBody } from './queries.ts';

const one = z.strictObject({ subscription: name, reason });
const selection = one.extend({ cause: optionalText(200), messageIds: z.array(text(64)).min(1).max(1000).optional() });

async function checkExists({ state }: Context, subscription: string): Promise<void> {
  await state.refresh();
  const names = policiesOf(state.current).flatMap((policy) => (policy.kind === 'subscription' ? policy.name : []));
  if (!names.includes(subscription)) throw notFound('subscription', subscription, names, 'apply a subscription policy');
}

const pausing = (isPaused: boolean) =>
  operator.input(one).mutation(async ({ ctx, input }) => {
    await checkExists(ctx, input.subscription);
    return setPaused(ctx, input.subscription, isPaused, input.reason);
  });

export const messagesRouter = router({
  /** For each subscription, published = delivered + discarded + pending + dead. */
  topics: viewer.query(({ ctx }) => listTopics(ctx)),

  /** Dead letters, counted by subscription and cause. */
  causes: viewer
    .input(z.object({ subscription: name.optional() }).prefault({}))
    .query(({ ctx, input }) => listCauses(ctx, input.subscription)),

  deadLetters: viewer
    .input(z.object({ ...paging, subscription: name, cause: optionalText(200) }))
    .query(async ({ ctx, input }) => page(await listDeadLetters(ctx, input), input.limit)),

  body: operator.input(z.object({ subscription: name, messageId: text(64) })).query(async ({ ctx, input }) => {
    const body = await readBody(ctx, deliveryId(input.messageId, input.subscription));
    if (body) return body;
    const message = `${input.subscription} has no message ${input.messageId}. It may have been delivered or discarded.`;
    throw new TRPCError({ code: 'NOT_FOUND', message });
  }),

  pause: pausing(true),
  resume: pausing(false),

  replay: operator.input(selection.extend({ rate: rate.default('100/s') })).mutation(async ({ ctx, input }) => {
    await checkExists(ctx, input.subscription);
    return replay(ctx, input, parseRate(input.rate) as Rate);
  }),

  discard: operator.input(selection).mutation(({ ctx, input }) => discard(ctx, input, false)),

  /** Discards the whole backlog, pending and dead, as of a subscription whose policy has been removed. */
  purge: operator.input(one).mutation(({ ctx, input }) => discard(ctx, input, true)),
});
