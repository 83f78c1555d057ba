/**
 * A fleet's quota for one key. Each second every agent reports its demand, and the server leases it a share:
 *
 *   share = (demand + spare ÷ agents) ÷ (total demand + spare),  spare = max(quota − total demand, 2% of total demand)
 *
 * The shares add up to 1. Under the quota every agent has its demand and an equal part of what is left; over it they
 * are in proportion to demand, and an idle agent keeps a sliver.
 */

const LEAST_SPARE = 0.02;
/** Demand is averaged over about this many calls, but never over much more than `MEMORY_MS`. */
const MEMORY_CALLS = 6;
const MEMORY_MS = 5000;
const IDLE_PER_SECOND = 0.001;

/** The server's side: one agent's share. The quota and both demands are in calls a second. */
export function shareOfQuota(quota: number, demand: number, totalDemand: number, agents: number): number {
  const spare = Math.max(quota - totalDemand, LEAST_SPARE * totalDemand);
  return Math.min(1, (demand + spare / agents) / (totalDemand + spare));
}

/** The agent's side, kept beside the key's `RateLimiter`. */
export class FleetShare {
  /** Set from the server's answer. It never expires, so the last share holds while the server is away. */
  leased: number | undefined;
  private calls = 0;
  private perSecond: number | undefined;

  /** Counts a call, whether or not it will be admitted, and gives the share to pass to `RateLimiter.take`. */
  offer(instances: number): number {
    this.calls++;
    return this.share(instances);
  }

  /** With no lease yet, an equal part: the most that every agent can assume without passing the quota together. */
  share(instances: number): number {
    return this.leased ?? 1 / Math.max(1, instances);
  }

  /** The demand to report, given the time since the agent's last report. A key at 0 need not be reported. */
  report(elapsedMs: number): number {
    const latest = (this.calls * 1000) / elapsedMs;
    const before = this.perSecond ?? latest;
    const evidence = Math.max(this.calls, (before * elapsedMs) / 1000) / MEMORY_CALLS;
    const smoothed = before + (latest - before) * (1 - Math.exp(-Math.max(evidence, elapsedMs / MEMORY_MS)));
    this.perSecond = smoothed < IDLE_PER_SECOND ? 0 : smoothed;
    this.calls = 0;
    return this.perSecond;
  }
}
