import type { Database } from '../db/database.ts';

const CHUNK = 5000;

/** Deletes finished work that has been kept long enough, in short transactions. A message goes when it is delivered. */
export async function pruneFinished({ pool }: Database, nowMs = Date.now()): Promise<void> {
  for (const table of ['Receipt', 'Saga', 'Operation']) {
    const sql = `DELETE FROM "${table}" WHERE ctid = ANY(ARRAY(
      SELECT ctid FROM "${table}" WHERE "expiresAtMs" < $1 LIMIT ${CHUNK} FOR UPDATE SKIP LOCKED))`;
    while ((await pool.query(sql, [nowMs])).rowCount === CHUNK);
  }
}
