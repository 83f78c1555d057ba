export interface Backoff {
  strategy: 'none' | 'fixed' | 'random' | 'exponential';
  baseMs: number;
  maxMs: number;
}

/** The pause after the nth failed attempt. Exponential draws from the upper half of min(max, base × 2^(n − 1)). */
export function backoffMs({ strategy, baseMs, maxMs }: Backoff, failures: number, draw: number): number {
  switch (strategy) {
    case 'none':
      return 0;
    case 'fixed':
      return baseMs;
    case 'random':
      return baseMs + draw * (maxMs - baseMs);
    case 'exponential':
      return (Math.min(maxMs, baseMs * 2 ** (failures - 1)) * (1 + draw)) / 2;
  }
}

/** RFC 9110, section 10.2.3: a number of seconds, or a date. Anything else asks for no wait. */
export function retryAfterMs(value: string, wallNowMs: number): number {
  const waitMs = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - wallNowMs;
  return waitMs > 0 ? waitMs : 0;
}
