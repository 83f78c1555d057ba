import type { Logger } from 'pino';

export interface Repeating {
  /** Asks for a run ahead of time. Requests that come close together share one. */
  soon(this: void): void;
  /** Resolves once no run is under way. */
  stop(): Promise<void>;
}

interface Job {
  /** Completes "Cannot …" in the log. */
  what: string;
  everyMs: number;
  soonMs?: number;
  run(): Promise<unknown>;
}

/** Runs a job again and again, never two at once. A spell of failures is logged once, and so is its end. */
export function repeat(log: Logger, job: Job): Repeating {
  let timer = setTimeout(start, job.everyMs);
  let running: Promise<void> | undefined;
  let isWanted = false;
  let isFailing = false;
  let isStopped = false;

  function start(): void {
    isWanted = false;
    running = attempt().then(() => {
      running = undefined;
      if (!isStopped) schedule();
    });
  }

  function schedule(): void {
    clearTimeout(timer);
    timer = setTimeout(start, isWanted && !isFailing ? (job.soonMs ?? 0) : job.everyMs);
  }

  async function attempt(): Promise<void> {
    try {
      await job.run();
      if (isFailing) log.info(`Can ${job.what} again`);
      isFailing = false;
    } catch (error) {
      if (!isFailing) log.warn({ err: error }, `Cannot ${job.what}; still trying`);
      isFailing = true;
    }
  }

  return {
    soon() {
      if (isWanted || isStopped) return;
      isWanted = true;
      if (!running && !isFailing) schedule();
    },
    async stop() {
      isStopped = true;
      clearTimeout(timer);
      await running;
    },
  };
}
