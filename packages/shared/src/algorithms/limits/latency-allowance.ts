/**
 * How much slower than its baseline the app may run, as a logarithm. With no goal it is 35%: enough of a queue inside
 * the app to keep every worker busy. A goal moves it until the right share of calls miss the goal:
 *
 *   allowance += step × (1 − missed ÷ share that may miss)
 *
 * It never falls below 10%, so a goal that the app cannot meet even when idle does not shut the app off.
 */
export interface LatencyGoal {
  /** 0.9 for P90, 0.99 for P99. */
  quantile: number;
  latencyMs: number;
}

const USUAL = Math.log(1.35);
const LEAST = Math.log(1.1);
const MOST = Math.log(10);
const STEP_PER_MISS = 0.01;
/** Aiming at fewer misses than the goal permits keeps the percentile under it, not around it. */
const MARGIN = 0.5;

export class LatencyAllowance {
  goal: LatencyGoal | undefined;
  private forGoal = USUAL;

  get value(): number {
    return this.goal ? this.forGoal : USUAL;
  }

  observe(latencyMs: number): void {
    if (!this.goal) return;
    const change = MARGIN * (1 - this.goal.quantile) - (latencyMs > this.goal.latencyMs ? 1 : 0);
    this.forGoal = Math.min(MOST, Math.max(LEAST, this.forGoal + STEP_PER_MISS * change));
  }
}
