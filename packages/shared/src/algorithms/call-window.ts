const SLICES = 10;

export interface CallCounts {
  calls: number;
  failed: number;
  slow: number;
}

/** Counts calls over a sliding window, in ten slices, of which the oldest drops out whole. */
export class CallWindow {
  readonly total: CallCounts = { calls: 0, failed: 0, slow: 0 };
  private readonly slices: (CallCounts & { startedAt: number })[] = [];

  add(now: number, windowMs: number, isFailed: boolean, isSlow: boolean): void {
    const { slices, total } = this;
    for (let oldest = slices[0]; oldest && now - oldest.startedAt >= windowMs; oldest = slices[0]) {
      total.calls -= oldest.calls;
      total.failed -= oldest.failed;
      total.slow -= oldest.slow;
      slices.shift();
    }
    let newest = slices.at(-1);
    if (!newest || now - newest.startedAt >= windowMs / SLICES) {
      newest = { calls: 0, failed: 0, slow: 0, startedAt: now };
      slices.push(newest);
    }
    count(newest, isFailed, isSlow);
    count(total, isFailed, isSlow);
  }
}

function count(counts: CallCounts, isFailed: boolean, isSlow: boolean): void {
  counts.calls++;
  if (isFailed) counts.failed++;
  if (isSlow) counts.slow++;
}
