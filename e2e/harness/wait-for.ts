import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `check` gives a truthy value, and returns it. A throw counts as "not yet". */
export async function waitFor<T>(what: string, check: () => T | Promise<T>, limitMs = 45_000): Promise<NonNullable<T>> {
  const deadline = performance.now() + limitMs;
  let cause: unknown;
  while (performance.now() < deadline) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(50);
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}
