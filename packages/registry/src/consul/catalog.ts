import { isDeepStrictEqual } from 'node:util';
import { isName } from '@ballast/shared/policies/fields';
import { ConsulClient, READ_SERVICES } from './client.ts';
import { type Entry, entriesOf, type Instance, toInstances } from './entries.ts';
import { type Connection, follow, LONGEST_RETRY_MS, pause } from './follow.ts';
import { checkNodeRights } from './node-rights.ts';
import { type Log, Problems } from './problems.ts';
import type { ConsulSettings } from './settings.ts';

export type { Instance };

const MAX_SERVICES = 5000;
const READERS = 4;
/** Under constant change, reading takes up at most about a fifth of the time. */
const REST_PER_READING = 6;
const MIN_REST_MS = 500;

/**
 * Every service in Consul, for the server. Two blocking queries say that something changed; the instances are then
 * read again over a few connections. While Consul is away the last view stays, and `problem` says why.
 */
export class ConsulCatalog {
  readonly #connection: Connection;
  readonly #onChange: () => void;
  readonly #closing = new AbortController();
  #services: ReadonlyMap<string, Instance[]> = new Map();
  #names: string[] | undefined;
  #healthIndex: bigint | undefined;
  #stale = false;
  #reading = false;

  constructor(settings: ConsulSettings, log: Log, onChange: () => void = () => {}) {
    this.#connection = { client: new ConsulClient(settings), problems: new Problems(log) };
    this.#onChange = onChange;
    const { signal } = this.#closing;
    checkNodeRights(this.#connection, signal);
    void follow<Record<string, unknown>>(
      this.#connection,
      {
        activity: 'services',
        call: (consul, options) => consul.catalog.service.list(options),
        rule: READ_SERVICES,
        onAnswer: ({ body }) => this.#setNames(Object.keys(body)),
      },
      signal,
    );
    void follow(
      this.#connection,
      {
        activity: 'health',
        // The index moves with any check, and the critical ones make the shortest answer.
        call: (consul, options) => consul.health.state({ ...options, state: 'critical' }),
        rule: READ_SERVICES,
        onAnswer: ({ index }) => {
          if (index !== this.#healthIndex) void this.#refresh();
          this.#healthIndex = index;
        },
      },
      signal,
    );
  }

  /** By name, in lower case. An instance is meshed if its endpoint has `mesh`, and its ID is then its agent's. */
  get services(): ReadonlyMap<string, Instance[]> {
    return this.#services;
  }

  get problem(): string | undefined {
    return this.#connection.problems.latest;
  }

  close(): void {
    this.#closing.abort();
    this.#connection.client.close();
  }

  #setNames(listed: string[]): void {
    const { client, problems } = this.#connection;
    const names = [...new Set(listed.map((name) => name.toLowerCase()))]
      .filter((name) => isName(name) && name !== 'consul')
      .sort();
    // Consul always lists itself to a token that may read everything.
    if (listed.length === 0) problems.set('names', client.lacks(READ_SERVICES));
    else if (names.length > MAX_SERVICES) problems.set('names', `Only ${MAX_SERVICES} of Consul's services are shown.`);
    else problems.clear('names');
    this.#names = names.slice(0, MAX_SERVICES);
    void this.#refresh();
  }

  async #refresh(): Promise<void> {
    const { client, problems } = this.#connection;
    const { signal } = this.#closing;
    this.#stale = true;
    if (this.#reading) return;
    this.#reading = true;
    while (this.#stale && this.#names && !signal.aborted) {
      this.#stale = false;
      const startedAt = performance.now();
      try {
        await this.#read(this.#names);
        problems.clear('instances');
        await pause(Math.max(MIN_REST_MS, (performance.now() - startedAt) * REST_PER_READING), signal);
      } catch (error) {
        if (!signal.aborted) problems.set('instances', client.explain(error, READ_SERVICES));
        this.#stale = true;
        await pause(LONGEST_RETRY_MS, signal);
      }
    }
    this.#reading = false;
  }

  async #read(names: string[]): Promise<void> {
    const services = new Map<string, Instance[]>(names.map((name) => [name, []]));
    const unread = names.values();
    const reader = async () => {
      for (const name of unread) {
        const { body } = await this.#connection.client.send<Entry[]>(entriesOf(name), this.#closing.signal);
        const instances = toInstances(body);
        if (instances.length > 0) services.set(name, instances);
        else services.delete(name);
      }
    };
    await Promise.all(Array.from({ length: READERS }, reader));
    if (isDeepStrictEqual(services, this.#services)) return;
    this.#services = services;
    this.#onChange();
  }
}
