import { LEASE_MS, type Sql } from './store.ts';

/**
 * A lane is the queue of one subscription, or of one service's saga steps or background calls. One server at a time
 * holds its lease. Each new holder raises the epoch, and a write under an older epoch is refused.
 */
const LEASE_END = `clock_timestamp() + interval '${LEASE_MS} ms'`;

/** The error of a call that may have been sent by a holder that never stored the result. */
export const HOLDER_LOST = 'Its server dropped off';

/** Calls are sent in the order that they are due, so a lost holder's open calls are among the first. */
const TAKE = `
  WITH taken AS (
    INSERT INTO "Lane" AS lane (name, "heldUntil") VALUES ($1, ${LEASE_END})
    ON CONFLICT (name) DO UPDATE SET epoch = lane.epoch + 1, "heldUntil" = ${LEASE_END}
    WHERE NOT lane."isPaused" AND (lane."heldUntil" IS NULL OR lane."heldUntil" < clock_timestamp())
    RETURNING epoch
  ), in_doubt AS (
    UPDATE "Delivery" SET error = $2
    WHERE EXISTS (SELECT FROM taken) AND EXISTS (SELECT FROM "Lane" WHERE name = $1 AND "heldUntil" IS NOT NULL)
      AND id = ANY(ARRAY(SELECT id FROM "Delivery" WHERE lane = $1 AND "dueAtMs" <= $3 ORDER BY "dueAtMs", seq LIMIT 1000))
  )
  SELECT epoch FROM taken`;

/** Resolves to the new epoch, or to nothing if the lane is held or paused. */
export async function takeLane(sql: Sql, lane: string): Promise<number | undefined> {
  const [row] = await sql.query<{ epoch: number }>(TAKE, [lane, HOLDER_LOST, Date.now()]);
  return row?.epoch;
}

/** Renews the lease, and in a transaction also locks the lane. Resolves to nothing if another server has taken it. */
export async function holdLane(sql: Sql, lane: string, epoch: number): Promise<{ isPaused: boolean } | undefined> {
  const [row] = await sql.query<{ isPaused: boolean }>(
    `UPDATE "Lane" SET "heldUntil" = ${LEASE_END} WHERE name = $1 AND epoch = $2 RETURNING "isPaused"`,
    [lane, epoch],
  );
  return row;
}

/** Resolves to the time when the lane next has something due. With calls still open, the lease is left as a lapsed one. */
export async function releaseLane(sql: Sql, lane: string, epoch: number, hasOpenCalls: boolean) {
  const [row] = await sql.query<{ dueAtMs: number | null }>(
    `UPDATE "Lane" SET "heldUntil" = CASE WHEN $3 THEN now() - interval '1 ms' END WHERE name = $1 AND epoch = $2
     RETURNING (SELECT min("dueAtMs") FROM "Delivery" WHERE lane = $1) AS "dueAtMs"`,
    [lane, epoch, hasOpenCalls],
  );
  return row?.dueAtMs ?? undefined;
}

/** Lanes with something due that nobody holds. It reads one index entry for each lane with work, whatever its backlog. */
export async function neglectedLanes(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ lane: string }>(
    `WITH RECURSIVE heads AS (
       (SELECT lane, "dueAtMs" FROM "Delivery" ORDER BY lane, "dueAtMs" LIMIT 1)
       UNION ALL
       SELECT next.* FROM heads, LATERAL (
         SELECT lane, "dueAtMs" FROM "Delivery" WHERE lane > heads.lane ORDER BY lane, "dueAtMs" LIMIT 1) next
     )
     SELECT lane FROM heads WHERE "dueAtMs" <= $1
       AND NOT EXISTS (SELECT FROM "Lane" WHERE name = lane AND ("isPaused" OR "heldUntil" > now()))`,
    [Date.now()],
  );
  return rows.map((row) => row.lane);
}
