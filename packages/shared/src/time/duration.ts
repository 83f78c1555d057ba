const UNIT_MS = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 } as const;
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|min|m|h|d)$/;

export const MAX_DURATION_MS = 366 * UNIT_MS.d;

/** Reads `250ms`, `2s`, `15m`, `24h` or `7d`. Anything else, or more than a year, gives undefined. */
export function parseDuration(text: string): number | undefined {
  const parts = DURATION.exec(text);
  if (!parts) return undefined;
  const ms = Number(parts[1]) * UNIT_MS[parts[2] as keyof typeof UNIT_MS];
  return ms <= MAX_DURATION_MS ? ms : undefined;
}

/** For a field that has passed validation, where the only other value is `off`: no limit. */
export function durationMs(text: string): number {
  return parseDuration(text) ?? Infinity;
}

/** Rounds to one unit, for people to read. */
export function formatDuration(ms: number): string {
  const unit = (['d', 'h', 'm', 's'] as const).find((each) => ms >= UNIT_MS[each]) ?? 'ms';
  return `${Number((ms / UNIT_MS[unit]).toFixed(1))}${unit}`;
}
