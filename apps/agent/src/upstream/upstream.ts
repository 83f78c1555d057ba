import { RetryBudget } from '@ballast/shared/algorithms/retry-budget';
import { type LocalReply, problem } from '../pipeline/local-reply.ts';
import type { Stage } from '../pipeline/stage.ts';
import { Instance, type InstancePlan } from './instance.ts';

/** Something that the agent sends calls to, with its instances. It outlives snapshots. */
export class Upstream {
  instances: Instance[] = [];
  readonly budget = new RetryBudget();
  /** What a good reply has lately taken. */
  typicalMs = 0;
  lastUsedAt = 0;
  /** Known only of the agent's own app. */
  speaksHttp = false;
  /** The agent's own `--pool`, on its app. */
  pool: string | undefined;
  /** Holds calls until the registry has named the instances. */
  discovery: Stage | undefined;
  noInstanceReply: LocalReply;

  constructor(
    readonly service: string,
    readonly kind: 'mesh' | 'external' | 'passthrough' | 'app',
  ) {
    this.noInstanceReply = problem('no-endpoint', `${service} has no healthy instance.`);
  }

  get hasWorkingInstance(): boolean {
    return this.instances.some((instance) => instance.failuresInRow === 0);
  }

  /** Instances that stay keep their connections and their record. The first ones need no slow start. */
  setInstances(plans: InstancePlan[], now: number): void {
    const earlier = new Map(this.instances.map((instance) => [`${instance.id} ${instance.signature}`, instance]));
    const addedAt = earlier.size === 0 ? -Infinity : now;
    this.instances = plans.map((plan) => {
      const key = `${plan.id} ${plan.signature}`;
      const instance = earlier.get(key) ?? new Instance(plan, addedAt);
      earlier.delete(key);
      instance.weight = plan.weight;
      instance.pool = plan.pool;
      return instance;
    });
    for (const gone of earlier.values()) gone.connector.close();
  }
}
