import { EventEmitter } from 'node:events';
import type pg from 'pg';
import type { Logger } from 'pino';
import { type Repeating, repeat } from '../repeat.ts';
import { connect, type Database } from './database.ts';

export type Topic = 'revision' | 'agents' | 'tokens' | 'lanes';

const CHANNEL = 'ballast';

/** Tells the other servers that something is worth reading now. A hint may be lost, so each reader also polls. */
export class Hints extends EventEmitter<Record<Topic, [detail?: string]>> {
  readonly #db: Database;
  readonly #serverId: string;
  readonly #listening: Repeating;
  #client: pg.Client | undefined;

  constructor(db: Database, serverId: string, log: Logger) {
    super();
    this.#db = db;
    this.#serverId = serverId;
    this.#listening = repeat(log, { what: 'listen for other servers', everyMs: 2000, run: () => this.#listen() });
    this.#listening.soon();
  }

  /** `detail` has no spaces. */
  send(topic: Topic, detail = ''): void {
    this.#db.pool.query('SELECT pg_notify($1, $2)', [CHANNEL, `${topic} ${this.#serverId} ${detail}`]).catch(() => {});
  }

  async close(): Promise<void> {
    await this.#listening.stop();
    await this.#client?.end();
  }

  async #listen(): Promise<void> {
    if (this.#client) return;
    const client = await connect(this.#db.settings);
    this.#client = client;
    client.once('end', () => {
      this.#client = undefined;
    });
    client.on('notification', ({ payload = '' }) => {
      const [topic, sender, detail] = payload.split(' ');
      if (sender !== this.#serverId) this.emit(topic as Topic, detail);
    });
    await client.query(`LISTEN ${CHANNEL}`);
  }
}
