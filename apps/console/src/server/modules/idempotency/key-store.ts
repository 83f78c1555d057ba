import { hash } from 'node:crypto';
import type {
  Claim,
  ClaimAnswer,
  Ending,
  HeldKey,
  KeyScope,
  KeyView,
  StoredReply,
} from '@ballast/shared/protocol/idempotency';
import { Vault } from '../../auth/vault.ts';
import type { Database } from '../../db/database.ts';
import { Batcher } from '../../delivery/batcher.ts';
import { DELETE_EXPIRED, END, FENCE, INSERT, PRUNE, RENEW, RUN_AGAIN, SELECT } from './statements.ts';

const PRUNED_AT_ONCE = 5000;
/** A claim starts over when the row changes under it. After this many times the key counts as in use. */
const MAX_ROUNDS = 4;

type Wanted = Claim & { id: string; service: string; instance: string };

interface Row extends Pick<Wanted, 'id' | 'run' | 'origin' | 'headPrint' | 'bodyPrint'> {
  state: KeyView['state'];
  isExpired: boolean;
  status: number | null;
  reply: Buffer | null;
}

interface Ended {
  id: string;
  run: string;
  type: Ending['type'];
  status?: number;
  reply?: Buffer;
}

export function keyId(service: string, { caller, tenant = '', key }: KeyScope): string {
  return hash('sha256', `${service}\n${caller}\n${tenant}\n${key}`, 'buffer').toString('base64url', 0, 18);
}

/** The idempotency keys of every service. All that servers share is in PostgreSQL, and each answer follows its commit. */
export class KeyStore {
  readonly #pool: Database['pool'];
  readonly #vault: Vault;
  readonly #inserts = new Batcher((claims: Wanted[]) => this.#insert(claims));
  readonly #reads = new Batcher((ids: string[]) => this.#select(ids));
  readonly #endings = new Batcher((endings: Ended[]) => this.#end(endings));
  /** By run. An agent that tires of waiting frees its key, and that must not overtake the claim. */
  readonly #claiming = new Map<string, Promise<unknown>>();

  constructor({ pool }: Database, secret: string) {
    this.#pool = pool;
    this.#vault = new Vault(secret, 'idempotency');
  }

  claim(service: string, instance: string, claim: Claim): Promise<ClaimAnswer> {
    const id = keyId(service, claim);
    const headPrint = this.#vault.digest(`${id} head ${claim.headPrint}`);
    const bodyPrint = this.#vault.digest(`${id} body ${claim.bodyPrint}`);
    const answer = this.#claim({ ...claim, id, service, instance, headPrint, bodyPrint });
    const forget = () => this.#claiming.delete(claim.run);
    this.#claiming.set(claim.run, answer.then(forget, forget));
    return answer;
  }

  async end(service: string, held: HeldKey, ending: Ending): Promise<void> {
    const id = keyId(service, held);
    const { status, reply } = ending.type === 'answered' ? ending : {};
    const sealed = reply && this.sealReply(id, reply);
    await this.#claiming.get(held.run);
    await this.#endings.add({ id, run: held.run, type: ending.type, status, reply: sealed }, sealed?.length ?? 0);
  }

  async renew(service: string, keys: HeldKey[]): Promise<void> {
    await this.#pool.query(RENEW, [keys.map((key) => keyId(service, key)), keys.map(({ run }) => run)]);
  }

  async fence(service: string, scope: KeyScope, keepMs: number): Promise<boolean> {
    const values = [keyId(service, scope), service, scope.caller, scope.tenant, scope.key, keepMs];
    return (await this.#pool.query(FENCE, values)).rowCount === 1;
  }

  async prune(): Promise<void> {
    let deleted = PRUNED_AT_ONCE;
    while (deleted === PRUNED_AT_ONCE) deleted = (await this.#pool.query(PRUNE, [PRUNED_AT_ONCE])).rowCount ?? 0;
  }

  /** A line of JSON, then the body. All of it is sealed: a body can hold a token as well as a header can. */
  sealReply(id: string, { body, ...head }: StoredReply): Buffer<ArrayBuffer> {
    return this.#vault.seal(Buffer.concat([Buffer.from(`${JSON.stringify(head)}\n`), body]), id);
  }

  openReply(id: string, sealed: Uint8Array | null): StoredReply | undefined {
    const plain = sealed && this.#vault.open(sealed, id);
    if (!plain) return undefined;
    const headEnd = plain.indexOf('\n');
    return { ...(JSON.parse(plain.toString('utf8', 0, headEnd)) as StoredReply), body: plain.subarray(headEnd + 1) };
  }

  async #claim(wanted: Wanted): Promise<ClaimAnswer> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      if (!wanted.onlyAsks && (await this.#inserts.add(wanted, 0))) return { type: 'granted' };
      const row = await this.#reads.add(wanted.id, 0);
      if (row && !row.isExpired) {
        const answer = await this.#meet(wanted, row);
        if (answer) return answer;
      } else if (wanted.onlyAsks) return { type: 'absent' };
      else if (row) await this.#pool.query(DELETE_EXPIRED, [row.id]);
    }
    return { type: 'running' };
  }

  /** What a claim gets when the key is known. Undefined if another took the key first. */
  async #meet(wanted: Wanted, row: Row): Promise<ClaimAnswer | undefined> {
    const { id, state, status } = row;
    if (state === 'fenced') return { type: 'fenced' };
    if (row.headPrint !== wanted.headPrint || row.bodyPrint !== wanted.bodyPrint) return { type: 'mismatch' };
    if (state === 'running') return { type: 'running' };
    const isRedelivery = wanted.origin === 'delivery' && row.origin === 'delivery';
    const answered = state === 'completed' ? status : null;
    if (isRedelivery && (answered === null || answered >= (wanted.rerunFrom ?? Infinity))) {
      const values = [id, row.run, wanted.run, wanted.instance, state];
      const { rowCount } = await this.#pool.query(RUN_AGAIN, values);
      return rowCount ? { type: 'granted', after: String(answered ?? 'unknown') } : undefined;
    }
    return answered === null
      ? { type: 'unknown' }
      : { type: 'answered', status: answered, reply: this.openReply(id, row.reply) };
  }

  async #insert(claims: Wanted[]): Promise<boolean[]> {
    const query = { name: 'keys-insert', text: INSERT, values: [JSON.stringify(claims)] };
    const granted = new Set((await this.#pool.query<{ run: string }>(query)).rows.map(({ run }) => run));
    return claims.map(({ run }) => granted.has(run));
  }

  async #select(ids: string[]): Promise<(Row | undefined)[]> {
    const { rows } = await this.#pool.query<Row>(SELECT, [ids]);
    const byId = new Map(rows.map((row) => [row.id, row]));
    return ids.map((id) => byId.get(id));
  }

  async #end(endings: Ended[]): Promise<undefined[]> {
    const columns = (['id', 'run', 'type', 'status', 'reply'] as const).map((name) =>
      endings.map((each) => each[name]),
    );
    await this.#pool.query(END, columns);
    return [];
  }
}
