import { percentileMs } from '@ballast/shared/algorithms/histogram';
import type { Cell } from '../../telemetry/sheet.ts';
import { perSecond } from '../../telemetry/stats.ts';

/** What a limiter saw over some time. */
export interface LimiterLoad {
  /** Calls per second, over all instances. */
  offered: number;
  served: number;
  refused: number;
  wouldRefuse: number;
  /** Means for one instance. An adaptive limit has no `limit` until it has seen overload. */
  limit: number | undefined;
  inFlight: number;
  queued: number;
  /** Offered load as a share of what the limit allows: 1 is full. */
  saturation: number;
  /** Of the served calls that had to wait. */
  waitP50Ms: number | undefined;
  waitP99Ms: number | undefined;
}

export function limiterLoad({ counts, latency }: Cell, coveredMs: number): LimiterLoad {
  const rateOf = (count = 0) => perSecond(count, coveredMs);
  // An idle limiter sends no report, and those seconds count as empty.
  const meanOf = (sum = 0) => sum / Math.max(counts.reports ?? 0, coveredMs / 1000, 1);
  return {
    offered: rateOf(counts.offered),
    served: rateOf(counts.served),
    refused: rateOf(counts.refused),
    wouldRefuse: rateOf(counts.wouldRefuse),
    limit: counts.limitReports ? (counts.limit ?? 0) / counts.limitReports : undefined,
    inFlight: meanOf(counts.inFlight),
    queued: meanOf(counts.queued),
    saturation: meanOf(counts.saturation),
    waitP50Ms: percentileMs(latency, 0.5),
    waitP99Ms: percentileMs(latency, 0.99),
  };
}
