import { parseDuration } from './duration.ts';

export interface Rate {
  count: number;
  periodMs: number;
}

const RATE = /^(\d+(?:\.\d+)?) ?\/ ?(\d*)([a-z]+)$/;
const UNIT_WORDS = new Map(Object.entries({ sec: 's', second: 's', minute: 'm', hour: 'h', day: 'd' }));
const MAX_COUNT = 1e9;

/** Reads `100/s`, `600/min` or `5/10s`. Zero, negative and unitless rates give undefined. */
export function parseRate(text: string): Rate | undefined {
  const [, digits, periods, unit = ''] = RATE.exec(text) ?? [];
  const count = Number(digits);
  const periodMs = parseDuration(`${periods || 1}${UNIT_WORDS.get(unit) ?? unit}`);
  return count > 0 && count <= MAX_COUNT && periodMs ? { count, periodMs } : undefined;
}
