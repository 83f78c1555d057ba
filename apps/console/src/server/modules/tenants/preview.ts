import { previewThrottle } from '@ballast/shared/algorithms/limits/throttle-preview';
import type { Rate } from '@ballast/shared/time/rate';
import type { Parts } from '../../context.ts';
import { readHistory } from './loads.ts';

const WINDOW_MS = 5 * 60_000;

/** What a throttle would have refused at each service in the last five minutes, the hardest hit first. */
export async function previewTenantThrottle(parts: Parts, tenant: string, rate: Rate) {
  const { buckets } = await readHistory(parts, tenant, WINDOW_MS);
  const names = new Set(buckets.flatMap(({ cells }) => cells.map((cell) => cell.service)));
  const services = Array.from(names, (service) => {
    const bySecond = buckets.flatMap(({ cells, coveredMs }) => {
      const calls = cells.reduce((sum, cell) => sum + (cell.service === service ? (cell.counts.calls ?? 0) : 0), 0);
      return spread(calls, Math.max(1, Math.round(coveredMs / 1000)));
    });
    const { offered, refused } = previewThrottle(bySecond, 1000, { rate });
    return { service, offered, refused };
  });
  return { windowMs: WINDOW_MS, services: services.sort((a, b) => b.refused - a.refused || b.offered - a.offered) };
}

/** The newest bucket is still filling, so each is replayed over only the seconds that it covers. */
function spread(calls: number, seconds: number): number[] {
  const until = (second: number) => Math.floor((calls * second) / seconds);
  return Array.from({ length: seconds }, (_, second) => until(second + 1) - until(second));
}
