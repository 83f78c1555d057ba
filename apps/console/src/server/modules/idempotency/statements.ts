import { KEY_ALIVE_MS } from '@ballast/shared/protocol/idempotency';

/**
 * A row's state is in `aliveUntil`: ahead of the database's clock the call is running, behind it the outcome is
 * unknown, and without it the call has been answered. So an agent that dies needs nobody to notice.
 */
export const STATE = `CASE WHEN run = 'fenced' THEN 'fenced' WHEN "aliveUntil" IS NULL THEN 'completed'
  WHEN "aliveUntil" > now() THEN 'running' ELSE 'unknown' END`;

/** A caller's own key with an unknown outcome never expires: it waits for an operator. */
export const IS_EXPIRED = `("expiresAt" < now() AND ("aliveUntil" IS NULL OR ("aliveUntil" <= now() AND origin <> 'caller')))`;

const ALIVE_UNTIL = `now() + interval '${KEY_ALIVE_MS} ms'`;

/** In the order of their IDs, so that two servers' batches cannot wait for each other. */
export const INSERT = `
  INSERT INTO "IdempotencyKey" (id, service, caller, tenant, key, run, origin, "headPrint", "bodyPrint", method, path,
    instance, "keepMs", "startedAt", "aliveUntil", "expiresAt")
  SELECT id, service, caller, tenant, key, run, origin, "headPrint", "bodyPrint", method, path,
    instance, "keepMs", now(), ${ALIVE_UNTIL}, now() + "keepMs" * interval '1 ms'
  FROM json_to_recordset($1) AS claim (id text, service text, caller text, tenant text, key text, run text, origin text,
    "headPrint" text, "bodyPrint" text, method text, path text, instance text, "keepMs" float8)
  ORDER BY id ON CONFLICT DO NOTHING RETURNING run`;

export const SELECT = `
  SELECT id, run, origin, "headPrint", "bodyPrint", status, ${STATE} AS state, ${IS_EXPIRED} AS "isExpired",
    CASE WHEN "aliveUntil" IS NULL THEN reply END AS reply
  FROM "IdempotencyKey" WHERE id = ANY($1)`;

export const DELETE_EXPIRED = `DELETE FROM "IdempotencyKey" WHERE id = $1 AND ${IS_EXPIRED}`;

/** The earlier ending stays in the row, in case this run never reaches the app. */
export const RUN_AGAIN = `
  UPDATE "IdempotencyKey" SET run = $3, instance = $4, runs = runs + 1, "aliveUntil" = ${ALIVE_UNTIL},
    status = CASE WHEN "aliveUntil" IS NULL THEN status END
  WHERE id = $1 AND run = $2 AND ${STATE} = $5`;

/** An unknown ending gives up the run, so that a renewal which is still on its way cannot revive it. */
export const END = `
  WITH ending AS (
    SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::bytea[]) AS ending (id, run, type, status, reply)
  ), freed AS (
    DELETE FROM "IdempotencyKey" AS held USING ending
    WHERE held.id = ANY($1) AND held.id = ending.id AND held.run = ending.run AND "aliveUntil" IS NOT NULL AND type = 'freed' AND runs = 1
  )
  UPDATE "IdempotencyKey" AS held SET
    run = CASE WHEN type = 'answered' THEN held.run ELSE 'ended ' || held.run END,
    status = CASE WHEN type = 'freed' THEN held.status ELSE ending.status END,
    reply = CASE WHEN type = 'freed' THEN held.reply ELSE ending.reply END,
    "aliveUntil" = CASE WHEN type = 'answered' OR (type = 'freed' AND held.status IS NOT NULL) THEN NULL ELSE "startedAt" - interval '1 ms' END,
    "expiresAt" = now() + "keepMs" * interval '1 ms'
  FROM ending
  WHERE held.id = ANY($1) AND held.id = ending.id AND held.run = ending.run AND "aliveUntil" IS NOT NULL AND (type <> 'freed' OR runs > 1)`;

/** A key that was never claimed gets a row too: its step may still be on its way. */
export const FENCE = `
  INSERT INTO "IdempotencyKey" AS held (id, service, caller, tenant, key, run, runs, origin, "headPrint", "bodyPrint",
    method, path, instance, "keepMs", "startedAt", "expiresAt")
  VALUES ($1, $2, $3, $4, $5, 'fenced', 0, 'delivery', '', '', 'POST', '', '', $6, now(), now() + $6::float8 * interval '1 ms')
  ON CONFLICT (id) DO UPDATE SET run = 'fenced', "aliveUntil" = NULL, "expiresAt" = excluded."expiresAt"
  WHERE held."aliveUntil" IS NULL OR held."aliveUntil" <= now()`;

export const RENEW = `
  UPDATE "IdempotencyKey" SET "aliveUntil" = ${ALIVE_UNTIL} WHERE id IN (
    SELECT id FROM "IdempotencyKey" JOIN unnest($1::text[], $2::text[]) AS alive (id, run) USING (id, run)
    WHERE "aliveUntil" IS NOT NULL FOR UPDATE OF "IdempotencyKey" SKIP LOCKED
  )`;

export const PRUNE = `
  DELETE FROM "IdempotencyKey" WHERE id IN (
    SELECT id FROM "IdempotencyKey" WHERE ${IS_EXPIRED} LIMIT $1 FOR UPDATE SKIP LOCKED
  )`;
