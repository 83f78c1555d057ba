import { createPublicKey } from 'node:crypto';
import { isTenantId } from '@ballast/shared/policies/fields';
import type { SpecOf } from '@ballast/shared/policies/kinds';
import type { JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { type LocalReply, problem } from '../pipeline/local-reply.ts';

/** A token is verified again after this long, so that a withdrawn key stops working. */
const REMEMBER_MS = 5 * 60_000;
const REMEMBER_REFUSAL_MS = 1000;
const MAX_REMEMBERED_BYTES = 16 * 1024 * 1024;
const REFRESH_KEYS_MS = 5 * 60_000;
const MAX_PENDING = 1000;
const CLOCK_TOLERANCE_S = 5;
/** Never HS256 and its kin, for which a public key would serve as the secret. */
const ALGORITHMS = ['RS', 'PS', 'ES'].flatMap((family) => [256, 384, 512].map((bits) => family + bits));

const TOO_MANY = problem('overloaded', `${MAX_PENDING} tokens are already being verified.`, {
  headers: ['retry-after', '1'],
});

/** A good token may still lack the claim. */
export type TokenVerdict = { tenant: string | undefined } | LocalReply;

type Settings = NonNullable<SpecOf<'tenancy'>['jwt']>;

/** The key set could not be had, which is no fault of the token. */
class KeysUnavailable extends Error {}

/** Finds the tenant in a signed token. Each token is verified once; later calls with it cost one lookup. */
export class TokenVerifier {
  private readonly known = new LRUCache<string, TokenVerdict>({
    maxSize: MAX_REMEMBERED_BYTES,
    sizeCalculation: (_, token) => token.length + 500,
  });
  private readonly pending = new Map<string, Promise<TokenVerdict>>();
  private keys: Promise<JWTVerifyGetKey> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly claim: string,
    private readonly policy: string,
  ) {}

  /** The promise never rejects. */
  check(token: string): TokenVerdict | Promise<TokenVerdict> {
    const known = this.known.get(token) ?? this.pending.get(token);
    if (known) return known;
    if (this.pending.size >= MAX_PENDING) return TOO_MANY;
    const verdict = this.verify(token).finally(() => this.pending.delete(token));
    this.pending.set(token, verdict);
    return verdict;
  }

  private async verify(token: string): Promise<TokenVerdict> {
    const { issuer, audience } = this.settings;
    try {
      const { jwtVerify } = await import('jose/jwt/verify');
      const { payload } = await jwtVerify(token, await (this.keys ??= this.loadKeys()), {
        issuer,
        audience,
        algorithms: [...ALGORITHMS, 'EdDSA', 'Ed25519'],
        clockTolerance: CLOCK_TOLERANCE_S,
      });
      const value = payload[this.claim];
      const tenant = typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
      if (value !== undefined && !isTenantId(tenant ?? '')) throw new Error(`its ${this.claim} is not a tenant ID`);
      const leftMs = ((payload.exp ?? Infinity) + CLOCK_TOLERANCE_S) * 1000 - Date.now();
      return this.remember(token, { tenant }, Math.min(REMEMBER_MS, leftMs));
    } catch (error) {
      return this.remember(token, this.refusalFor(error as Error), REMEMBER_REFUSAL_MS);
    }
  }

  private remember(token: string, verdict: TokenVerdict, forMs: number): TokenVerdict {
    this.known.set(token, verdict, { ttl: Math.max(1, Math.floor(forMs)) });
    return verdict;
  }

  private refusalFor(error: Error): LocalReply {
    const { policy } = this;
    if (error instanceof KeysUnavailable) return problem('not-ready', error.message, { policy });
    const headers = ['www-authenticate', 'Bearer error="invalid_token"'];
    return problem('unauthenticated', `The bearer token is not valid: ${error.message}.`, { policy, headers });
  }

  private async loadKeys(): Promise<JWTVerifyGetKey> {
    const { jwksUrl, publicKey = '' } = this.settings;
    if (jwksUrl !== undefined) return remoteKeys(jwksUrl);
    try {
      const key = createPublicKey(publicKey);
      return () => key;
    } catch {
      throw new KeysUnavailable('The publicKey of the tenancy policy cannot be read as a key.');
    }
  }
}

/** The keys are refreshed behind the calls' backs, and the last good ones serve for as long as the issuer is away. */
async function remoteKeys(url: string): Promise<JWTVerifyGetKey> {
  const { createRemoteJWKSet } = await import('jose/jwks/remote');
  const keys = createRemoteJWKSet(new URL(url), { cacheMaxAge: Infinity, cooldownDuration: 5000 });
  let refreshedAt = performance.now();
  return async (header, token) => {
    if (performance.now() - refreshedAt > REFRESH_KEYS_MS) {
      refreshedAt = performance.now();
      keys.reload().catch(() => {});
    }
    try {
      return await keys(header, token);
    } catch (error) {
      if (keys.jwks()) throw error;
      throw new KeysUnavailable(`The keys for tokens could not be fetched: ${(error as Error).message}.`);
    }
  };
}
