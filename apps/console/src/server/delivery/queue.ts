import { columns, type Sql, type Tx } from './store.ts';

/** One call that is owed. It is deleted in the transaction that records its end. */
export interface Queued {
  /** Unique over all lanes, and the same for every attempt. */
  id: string;
  lane: string;
  caller: string;
  tenant: string | null;
  /** JSON that only the lane's type of work reads. */
  detail: string;
  body: Uint8Array;
  /** Calls of one lane with the same key go one at a time, in the order of their arrival. */
  orderingKey: string | null;
  notBeforeMs: number;
  attempts: number;
  /** From the last attempt, or `HOLDER_LOST`. */
  error: string | null;
}

export type NewQueued = Omit<Queued, 'attempts' | 'error'>;

/** A call that stays after a failed attempt. With a `cause` and no `dueAtMs` it is a dead letter. */
export interface Kept {
  id: string;
  attempts: number;
  error: string;
  dueAtMs: number | null;
  cause: string | null;
}

/** Only the first call of an ordering key is due. The others have no `dueAtMs`, so that reading never passes over them. */
const WRITE = `
  WITH added AS (
    INSERT INTO "Delivery" (id, lane, caller, tenant, detail, body, "orderingKey", "notBeforeMs", "dueAtMs", "changedAtMs")
    SELECT id, lane, caller, tenant, detail, body, key, due, CASE
      WHEN key IS NULL THEN due
      WHEN is_first AND (SELECT seq FROM "Delivery" d WHERE d."orderingKey" = key AND d.lane = new.lane
                         ORDER BY seq LIMIT 1) IS NULL THEN due END, $16
    FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bytea[], $7::text[], $8::float8[], $9::bool[])
      AS new (id, lane, caller, tenant, detail, body, key, due, is_first)
    ON CONFLICT DO NOTHING
  ), kept AS (
    UPDATE "Delivery" SET ("attempts", error, "dueAtMs", cause, "changedAtMs") = (
      SELECT ($11::int[])[i], ($12::text[])[i], ($13::float8[])[i], ($14::text[])[i], $16::float8
      FROM array_position($10::text[], id) AS i)
    WHERE id = ANY($10)
  )
  DELETE FROM "Delivery" WHERE id = ANY($15::text[]) RETURNING "orderingKey"`;

const PROMOTE = `
  UPDATE "Delivery" SET "dueAtMs" = "notBeforeMs"
  WHERE "dueAtMs" IS NULL AND cause IS NULL AND id = ANY(ARRAY(
    SELECT (SELECT id FROM "Delivery" WHERE "orderingKey" = key AND lane = $1 ORDER BY seq LIMIT 1)
    FROM unnest($2::text[]) AS key))`;

export interface QueueChanges {
  added?: NewQueued[];
  kept?: Kept[];
  removed?: string[];
}

/**
 * Makes all the changes in one statement, and returns the ordering key of each call that it removed. Whoever adds or
 * removes calls with ordering keys must hold the lock on their lane's row.
 */
export async function writeQueue(tx: Tx, { added = [], kept = [], removed = [] }: QueueChanges) {
  const seen = new Set<string>();
  const areFirst = added.map(({ lane, orderingKey }) => seen.size < seen.add(JSON.stringify([lane, orderingKey])).size);
  for (const { lane } of added) tx.wake(lane);
  const rows = await tx.query<Pick<Queued, 'orderingKey'>>(WRITE, [
    ...columns(added, 'id', 'lane', 'caller', 'tenant', 'detail', 'body', 'orderingKey', 'notBeforeMs'),
    areFirst,
    ...columns(kept, 'id', 'attempts', 'error', 'dueAtMs', 'cause'),
    removed,
    Date.now(),
  ]);
  return rows.map((row) => row.orderingKey);
}

/** Lets the next call of each of these keys go. */
export async function promote(tx: Tx, lane: string, orderingKeys: (string | null)[]): Promise<void> {
  const keys = orderingKeys.filter((key) => key !== null);
  if (keys.length > 0) await tx.query(PROMOTE, [lane, keys]);
}

/** The first row is always there, to carry `nextAtMs`. A holder whose lane has passed on, or is paused, gets no calls. */
const READ = `
  SELECT due.*, next."dueAtMs" AS "nextAtMs"
  FROM (SELECT min("dueAtMs") AS "dueAtMs" FROM "Delivery" WHERE lane = $1 AND "dueAtMs" > $3) next
  LEFT JOIN (
    SELECT id, lane, caller, tenant, detail, body, "orderingKey", "notBeforeMs", attempts, error,
      sum(length(body)) OVER (ROWS UNBOUNDED PRECEDING) - length(body) AS "bytesBefore"
    FROM (
      SELECT * FROM "Delivery"
      WHERE lane = $1 AND "dueAtMs" <= $3 AND id NOT IN (SELECT unnest($4::text[]))
        AND EXISTS (SELECT FROM "Lane" WHERE name = $1 AND epoch = $2 AND NOT "isPaused")
      ORDER BY "dueAtMs", seq LIMIT $5
    ) head
  ) due ON "bytesBefore" < $6`;

export interface Room {
  count: number;
  bytes: number;
}

export async function readDue(sql: Sql, lane: string, epoch: number, except: string[], room: Room) {
  const values = [lane, epoch, Date.now(), except, room.count, room.bytes];
  const rows = await sql.query<Queued & { nextAtMs: number | null }>(READ, values);
  return { due: rows.filter((row) => row.id !== null), nextAtMs: rows[0]?.nextAtMs ?? Infinity };
}
