import { name, tenantId, wholeNumber } from '@ballast/shared/policies/fields';
import { readKey } from '@ballast/shared/protocol/idempotency-key';
import { plural } from '@ballast/shared/wording';
import { TRPCError } from '@trpc/server';
import * as z from 'zod';
import type { Context } from '../../context.ts';
import { optionalText, reason, searching, text } from '../../inputs.ts';
import { operator, router, viewer } from '../../trpc.ts';
import { writeAudit } from '../audit/write.ts';
import { keyId } from './key-store.ts';
import { findKey, showReply, unknownKeys } from './queries.ts';

const settling = z.strictObject({
  ids: z.array(text(64)).min(1).max(500),
  outcome: z.discriminatedUnion('type', [
    /** The app did not do the work: the next call with the key runs. */
    z.strictObject({ type: z.literal('not-run') }),
    /** The app did the work: every repeat gets this reply. */
    z.strictObject({
      type: z.literal('ran'),
      status: wholeNumber(200, 599).default(200),
      contentType: z
        .string()
        .regex(/^[\x20-\x7e]{1,200}$/, 'must be one line of ASCII text')
        .default('application/json'),
      body: text(64 * 1024).default(''),
    }),
  ]),
  reason,
});

type Held = { id: string; service: string; caller: string; tenant: string | null; key: string; keepMs: number };

export const idempotencyRouter = router({
  /** Keys whose call may or may not have run, newest first. */
  unknown: viewer
    .input(z.object({ ...searching, service: optionalText(256) }).prefault({}))
    .query(({ ctx, input }) => unknownKeys(ctx.db, input)),

  /** One key in any state, or null. */
  find: viewer
    .input(z.strictObject({ service: name, caller: name, tenant: tenantId.optional(), key: text(600) }))
    .query(async ({ ctx, input }) => {
      const key = readKey([input.key]) ?? input.key;
      return (await findKey(ctx.db, keyId(input.service, { ...input, key }))) ?? null;
    }),

  /** The stored reply, or null. A header that could be a credential has no `value`. */
  reply: operator.input(z.strictObject({ id: text(64) })).query(async ({ ctx, input: { id } }) => {
    const row = await ctx.db.prisma.idempotencyKey.findUnique({
      where: { id, aliveUntil: null },
      select: { reply: true },
    });
    const reply = row && ctx.keys.openReply(id, row.reply);
    return reply ? showReply(reply) : null;
  }),

  /** Keys whose outcome is no longer unknown are left alone, and counted in `skipped`. */
  settle: operator.input(settling).mutation(({ ctx, input }) => settle(ctx, input)),
});

function settle({ db, keys, actor }: Context, { ids, outcome, reason }: z.output<typeof settling>) {
  return db.prisma.$transaction(async (tx) => {
    const unknown = await tx.$queryRaw<Held[]>`
      SELECT id, service, caller, tenant, key, "keepMs" FROM "IdempotencyKey"
      WHERE id = ANY(${ids}) AND "aliveUntil" <= now() ORDER BY id FOR UPDATE`;
    if (unknown.length === 0) {
      const message = 'No such key has an unknown outcome. It may have been settled, or its reply may have arrived.';
      throw new TRPCError({ code: 'CONFLICT', message });
    }
    if (outcome.type === 'not-run') {
      await tx.idempotencyKey.deleteMany({ where: { id: { in: unknown.map(({ id }) => id) } } });
    } else {
      const { status, contentType, body } = outcome;
      const reply = { status, headers: body ? ['content-type', contentType] : [], body: Buffer.from(body) };
      for (const { id, keepMs } of unknown) {
        const expiresAt = new Date(Date.now() + keepMs);
        const data = { run: 'settled', aliveUntil: null, expiresAt, status, reply: keys.sealReply(id, reply) };
        await tx.idempotencyKey.update({ where: { id }, data, select: { id: true } });
      }
    }
    const after = outcome.type === 'ran' ? { state: 'completed', status: outcome.status } : { state: 'free' };
    const summary = `Settled ${plural(unknown.length, 'idempotency key')} as ${outcome.type === 'ran' ? 'run' : 'not run'}`;
    const changes = unknown.map(({ service, caller, tenant, key }) => {
      const scope = { service, caller, tenant: tenant ?? undefined };
      return { type: 'idempotency-key', key, before: { ...scope, state: 'unknown' }, after: { ...scope, ...after } };
    });
    await writeAudit(tx, { actor: actor.name, action: 'idempotency.settle', summary, reason, changes });
    return { summary, settled: unknown.length, skipped: new Set(ids).size - unknown.length };
  });
}
