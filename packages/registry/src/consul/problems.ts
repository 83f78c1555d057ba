export interface Log {
  info(message: string): void;
  warn(message: string): void;
}

/** What is wrong now, by activity. Each line is logged when it first appears, however often the activity fails. */
export class Problems {
  readonly #lines = new Map<string, string>();
  readonly #log: Log;

  constructor(log: Log) {
    this.#log = log;
  }

  get latest(): string | undefined {
    return [...this.#lines.values()].at(-1);
  }

  set(activity: string, line: string): void {
    if (![...this.#lines.values()].includes(line)) this.#log.warn(line);
    this.#lines.set(activity, line);
  }

  clear(activity: string): void {
    if (this.#lines.delete(activity) && this.#lines.size === 0) this.#log.info('Consul is working again.');
  }

  /** For an activity that ended, and so will never find out whether its problem did. */
  forget(activity: string): void {
    this.#lines.delete(activity);
  }
}
