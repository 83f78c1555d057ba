import { TRPCError } from '@trpc/server';
import * as z from 'zod';
import type { AuditChange, AuditEntry } from '../../generated/prisma/client.ts';
import { optionalText, page, paging } from '../../inputs.ts';
import { rolloutNow } from '../../mesh/rollout.ts';
import type { Change } from '../../mesh/state.ts';
import { router, viewer } from '../../trpc.ts';

/** One `apply` may change thousands of policies; `audit.get` has them all. */
const LISTED_CHANGES = 20;

const serial = z
  .int()
  .min(0)
  .max(2 ** 31 - 1);
const time = z.number().min(0).max(1e14).optional();

const filters = z.object({
  ...paging,
  cursor: serial.nullish(),
  actor: optionalText(400),
  /** Whole, such as `switch.on`, or its start, such as `switch`. */
  action: optionalText(64),
  service: optionalText(256),
  /** Looked for in the summary, the reason and the actor. */
  search: optionalText(200),
  since: time,
  until: time,
});

export const auditRouter = router({
  list: viewer.input(filters.prefault({})).query(async ({ ctx, input }) => {
    const { cursor, limit, actor, action, service, search, since, until } = input;
    const containing = (part: string) => ({ contains: literally(part), mode: 'insensitive' as const });
    const date = (ms: number | undefined) => (ms === undefined ? undefined : new Date(ms));
    const rows = await ctx.db.prisma.auditEntry.findMany({
      where: {
        id: { lt: cursor ?? undefined },
        at: { gte: date(since), lte: date(until) },
        ...(actor && { actor: containing(actor) }),
        ...(action && { action: { startsWith: literally(action) } }),
        ...(service && { changes: { some: { service } } }),
        ...(search && { OR: ['summary', 'reason', 'actor'].map((column) => ({ [column]: containing(search) })) }),
      },
      orderBy: { id: 'desc' },
      take: limit + 1,
      include: { changes: { where: { position: { lt: LISTED_CHANGES } }, orderBy: { position: 'asc' } } },
    });
    const counts = await ctx.db.prisma.auditChange.groupBy({
      by: 'entryId',
      where: { entryId: { in: rows.map((row) => row.id) } },
      _count: true,
    });
    const countOf = new Map(counts.map((each) => [each.entryId, each._count]));
    return page(
      rows.map((row) => describeEntry(row, countOf.get(row.id) ?? 0)),
      limit,
    );
  }),

  get: viewer.input(z.object({ id: serial })).query(async ({ ctx, input }) => {
    const include = { changes: { orderBy: { position: 'asc' as const } } };
    const entry = await ctx.db.prisma.auditEntry.findUnique({ where: input, include });
    if (!entry) throw new TRPCError({ code: 'NOT_FOUND', message: `There is no audit entry ${input.id}.` });
    return describeEntry(entry, entry.changes.length);
  }),
});

export const rolloutsRouter = router({
  /** How far a revision has got by now. `elapsedMs` is its age. */
  get: viewer.input(z.object({ revision: serial })).query(async ({ ctx, input: { revision } }) => {
    const entry = await ctx.db.prisma.auditEntry.findUnique({ where: { revision }, include: { changes: true } });
    if (!entry) throw new TRPCError({ code: 'NOT_FOUND', message: `There is no revision ${revision}.` });
    const changes = entry.changes.map(describeChange) as Change[];
    const elapsedMs = Date.now() - entry.at.getTime();
    const rollout = { ...rolloutNow(ctx.fleet, ctx.state.current, revision, changes), elapsedMs };
    return { revision, summary: entry.summary, rollout };
  }),
});

/** Prisma passes LIKE's wildcards through. */
function literally(part: string): string {
  return part.replace(/[\\%_]/g, '\\$&');
}

function describeEntry(entry: AuditEntry & { changes: AuditChange[] }, changeCount: number) {
  const { id, at, revision, actor, action, summary, reason, changes } = entry;
  return {
    id,
    at: at.getTime(),
    revision: revision ?? undefined,
    actor,
    action,
    summary,
    reason: reason ?? undefined,
    changeCount,
    changes: changes.map(describeChange),
  };
}

function describeChange({ type, key, before, after }: AuditChange) {
  const parse = (json: string | null) => (json === null ? undefined : (JSON.parse(json) as Record<string, unknown>));
  return { type, key, before: parse(before), after: parse(after) };
}
