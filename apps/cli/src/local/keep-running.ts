import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors.ts';

const RESTART_PAUSE_MS = 2000;

interface Program {
  exited: Promise<unknown>;
  stop(): Promise<void>;
}

/** Starts a program, and starts it again whenever it ends by itself. A failure of the first start is the caller's. */
export async function keepRunning<Started extends Program>(
  name: string,
  start: () => Promise<Started>,
  report: (message: string) => void,
): Promise<{ first: Started; stop(this: void): Promise<void> }> {
  const first = await start();
  let current = first;
  const stopping = new AbortController();
  const stopped = new Promise((resolve) => stopping.signal.addEventListener('abort', resolve));

  const watching = (async () => {
    for (;;) {
      await Promise.race([current.exited, stopped]);
      await sleep(RESTART_PAUSE_MS, undefined, { signal: stopping.signal });
      report(`${name} has stopped; starting it again`);
      await start().then(
        (started) => {
          current = started;
        },
        (error) => report(messageOf(error)),
      );
    }
  })().catch(() => current.stop());

  return {
    first,
    stop() {
      stopping.abort();
      return watching;
    },
  };
}
