import { type Demand, type Lease, limiterKey } from '../../protocol/limits.ts';
import { shareOfQuota } from './fleet-share.ts';

/** An agent reports each second. One that has been silent for this long no longer counts, unless it is cut off. */
const STALE_AFTER_MS = 5000;

/** The server's side of fleet quotas: every agent's latest demand, and the leases that follow from it. */
export class LeaseBook {
  /** By limiter, then agent. */
  private readonly demands = new Map<string, Map<string, { at: number; keys: Map<string, number> }>>();
  private readonly heardAt = new Map<string, number>();
  private readonly takesCalls: (agent: string) => boolean;
  private sweptAt = -Infinity;

  /** An agent that falls silent while it still `takesCalls` goes on using its shares, so its last demand stands. */
  constructor(takesCalls: (agent: string) => boolean = () => false) {
    this.takesCalls = takesCalls;
  }

  /** Notes an agent's demand, whether it came down this server's own link or from another server. */
  record(agent: string, demands: readonly Demand[], now: number): void {
    this.heardAt.set(agent, now);
    for (const demand of demands) {
      const byAgent = this.demands.get(limiterKey(demand)) ?? new Map();
      this.demands.set(limiterKey(demand), byAgent.set(agent, { at: now, keys: new Map(demand.keys) }));
    }
    if (now - this.sweptAt >= 1000) this.sweep(now);
  }

  /**
   * Records a demand and answers it. `instancesOf` counts a service's instances that take calls. For an external
   * service it gives 0, and the quota is divided among the callers that report.
   */
  lease(agent: string, demands: readonly Demand[], instancesOf: (service: string) => number, now: number): Lease[] {
    this.record(agent, demands, now);
    return demands.map(({ quota, keys, ...limiter }) => {
      const others = [...(this.demands.get(limiterKey(limiter)) ?? [])].filter(([each]) => each !== agent);
      const agents = Math.max(others.length + 1, instancesOf(limiter.service));
      const shares = keys.map(([key, own]): [string, number] => {
        const elsewhere = others.reduce((sum, [, other]) => sum + (other.keys.get(key) ?? 0), 0);
        return [key, shareOfQuota(quota, own, own + elsewhere, agents)];
      });
      return { ...limiter, agents, shares };
    });
  }

  private sweep(now: number): void {
    this.sweptAt = now;
    for (const [agent, at] of this.heardAt) {
      if (now - at > STALE_AFTER_MS && !this.takesCalls(agent)) this.heardAt.delete(agent);
    }
    for (const [limiter, byAgent] of this.demands) {
      for (const [agent, { at }] of byAgent) {
        if (now - at > STALE_AFTER_MS && at !== this.heardAt.get(agent)) byAgent.delete(agent);
      }
      if (byAgent.size === 0) this.demands.delete(limiter);
    }
  }
}
