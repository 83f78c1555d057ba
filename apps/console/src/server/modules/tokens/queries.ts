import { hashSecret } from '../../auth/secrets.ts';
import type { Database } from '../../db/database.ts';
import type { Token } from '../../generated/prisma/client.ts';

export async function findToken({ prisma }: Database, secret: string | undefined): Promise<Token | null> {
  return secret ? prisma.token.findUnique({ where: { hash: hashSecret(secret), revokedAt: null } }) : null;
}

/** Which of these tokens have been revoked, or are gone altogether. */
export async function deadTokens({ pool }: Database, ids: string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const { rows } = await pool.query<{ id: string }>(
    'SELECT unnest($1::text[]) AS id EXCEPT SELECT id FROM "Token" WHERE "revokedAt" IS NULL',
    [ids],
  );
  return new Set(rows.map((row) => row.id));
}
