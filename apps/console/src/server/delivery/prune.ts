import type { Database } from '../db/database.ts';

const CHUNK = 5000;

/** A key outlasts its own time while its work is stored, or a repeat would start unfinished work a second time. */
const IS_UNUSED = {
  Saga: 'true',
  Operation: 'true',
  Receipt:
    'NOT EXISTS (SELECT FROM "Saga" WHERE id = old.id) AND NOT EXISTS (SELECT FROM "Operation" WHERE id = old.id)',
};

/** Deletes finished work that has been kept long enough, in short transactions. A message goes when it is delivered. */
export async function pruneFinished({ pool }: Database, nowMs = Date.now()): Promise<void> {
  for (const [table, isUnused] of Object.entries(IS_UNUSED)) {
    const sql = `DELETE FROM "${table}" WHERE ctid = ANY(ARRAY(
      SELECT ctid FROM "${table}" old WHERE "expiresAtMs" < $1 AND ${isUnused} LIMIT ${CHUNK} FOR UPDATE SKIP LOCKED))`;
    while ((await pool.query(sql, [nowMs])).rowCount === CHUNK);
  }
}
