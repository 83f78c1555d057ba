import type { InputOf, Operation, OutputOf, Refusal } from '@ballast/shared/protocol/work';
import type { Logger } from 'pino';
import * as z from 'zod';

/** The agent behind a request, as its token and its `hello` say. */
export interface Asker {
  service: string;
  instance: string;
  /** New for each process of the agent. */
  run: string;
  /** The topics and sagas that its token is limited to. An empty pair of lists is no limit. */
  topics: string[];
  sagas: string[];
}

/** Thrown by a handler to answer with a status of its choice. Any other error is a 503. */
export class Refused extends Error {
  readonly refusal: Refusal;

  constructor(status: number, reason: string, detail: string, policy?: string) {
    super(detail);
    this.refusal = { status, reason, detail, policy };
  }
}

type Handler<Op extends Operation> = (input: InputOf<Op>, asker: Asker) => Promise<OutputOf<Op>>;

/** What the server does for each operation that an agent may ask for. Modules add theirs in `main.ts`. */
export class Requests {
  readonly #handlers = new Map<string, (input: unknown, asker: Asker) => Promise<unknown>>();
  readonly #log: Logger;
  #warnedAt = 0;

  constructor(log: Logger) {
    this.#log = log;
  }

  handle<Op extends Operation>(operation: Op, handler: Handler<Op>): void {
    this.#handlers.set(operation.name, (input, asker) => {
      const { data, error } = operation.input.safeParse(input);
      const [issue] = error?.issues ?? [];
      if (issue) throw new Refused(400, 'bad-request', `The ${z.core.toDotPath(issue.path)} ${issue.message}.`);
      return handler(data as InputOf<Op>, asker);
    });
  }

  async answer(name: string, input: unknown, asker: Asker): Promise<{ output: unknown } | { refusal: Refusal }> {
    try {
      const handler = this.#handlers.get(name);
      if (!handler) throw new Refused(501, 'unsupported', `The server does not know ${name}. Upgrade it.`);
      return { output: await handler(input, asker) };
    } catch (error) {
      if (error instanceof Refused) return { refusal: error.refusal };
      // An outage fails every request in the same way.
      if (Date.now() - this.#warnedAt > 10_000) {
        this.#warnedAt = Date.now();
        this.#log.warn({ err: error, operation: name }, 'Cannot answer an agent’s request');
      }
      const detail = 'The server cannot use its database. Try again with the same Idempotency-Key.';
      return { refusal: { status: 503, reason: 'store-unavailable', detail } };
    }
  }
}
