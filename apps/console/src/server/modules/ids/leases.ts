import { randomUUID } from 'node:crypto';
import { IdSource } from '@ballast/shared/algorithms/id-source';
import { LEASE_MS, WORKER_COUNT, type WorkerLease } from '@ballast/shared/algorithms/snowflake';
import { systemClock } from '@ballast/shared/time/clock';
import type { Database } from '../../db/database.ts';

/** The rest are kept for servers, so that no number of agents can stop messages and sagas. */
export const AGENT_WORKERS = WORKER_COUNT - 32;

/**
 * Extends the holder's lease, or gives it the number that has been free the longest. A row's `untilMs` never falls and
 * a new holder's span begins at or after it, so the spans of one number never overlap.
 */
const LEASE = `
  WITH clock AS (SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::float8 AS "nowMs"),
  chosen AS (
    SELECT worker FROM "IdWorker", clock
    WHERE holder = $1 OR ("untilMs" <= "nowMs" AND worker < $2)
    ORDER BY holder = $1 DESC, "untilMs", worker DESC
    LIMIT 1 FOR UPDATE OF "IdWorker" SKIP LOCKED
  )
  UPDATE "IdWorker" AS lease SET
    holder = $1,
    "fromMs" = CASE WHEN holder = $1 THEN "fromMs" ELSE "nowMs" END,
    "untilMs" = greatest("untilMs", greatest("nowMs", least($3, (SELECT max("untilMs") FROM "IdWorker"))) + ${LEASE_MS})
  FROM chosen, clock WHERE lease.worker = chosen.worker
  RETURNING lease.worker, "fromMs", "untilMs", "nowMs"`;

/** `holder` is new for each process. Undefined if all of the first `workers` numbers are taken. */
export async function leaseWorker(
  { pool }: Pick<Database, 'pool'>,
  holder: string,
  workers: number,
  lastMs: number,
): Promise<WorkerLease | undefined> {
  const { rows } = await pool.query<WorkerLease>(LEASE, [holder, workers, lastMs]);
  return rows[0];
}

/** A server's own IDs, for messages, sagas and operations. Make one for each server; it needs no closing. */
export function serverIds(db: Pick<Database, 'pool'>): IdSource {
  const holder = `server ${randomUUID()}`;
  return new IdSource(async (lastMs) => {
    const lease = await leaseWorker(db, holder, WORKER_COUNT, lastMs);
    if (!lease) throw new Error(`All ${WORKER_COUNT} worker numbers for IDs are leased.`);
    return lease;
  }, systemClock);
}
