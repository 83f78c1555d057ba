import { QUARANTINE_POOL } from '@ballast/shared/policies/kinds/tenant';
import { Placer } from '@ballast/shared/tenants/placement';
import type { Call } from '../pipeline/call.ts';
import { type LocalReply, problem } from '../pipeline/local-reply.ts';
import type { RouteContext } from '../pipeline/route.ts';
import type { Snapshot } from '../pipeline/snapshot.ts';
import type { Stage } from '../pipeline/stage.ts';
import type { Instance } from '../upstream/instance.ts';
import type { Upstream } from '../upstream/upstream.ts';

/** Past this many, places are simply worked out again. */
const MAX_REMEMBERED_TENANTS = 20_000;

interface Place {
  instances: Instance[];
  pool: string | undefined;
  /** Set if the service has instances, or this pool once had, and none is for this tenant. */
  refusal: LocalReply | undefined;
}

/**
 * The instances of one service that each tenant may use. As a stage it fails a call that has none before any breaker
 * sees it, so that one tenant's missing pool cannot cut the others off.
 */
export class Placements implements Stage {
  private snapshot!: Snapshot;
  private placedOn: Instance[] | undefined;
  private placer!: Placer<Instance>;
  private common!: Place;
  private readonly byTenant = new Map<string, Place>();

  private constructor(private readonly upstream: Upstream) {}

  static of({ runtime, snapshot, upstream }: RouteContext): Placements {
    const placements = runtime.state.get(upstream, undefined, 'placements', () => new Placements(upstream));
    if (placements.snapshot !== snapshot) placements.placedOn = undefined;
    placements.snapshot = snapshot;
    return placements;
  }

  admit(call: Call): LocalReply | undefined {
    const { pool, refusal } = this.placeOf(call);
    call.pool = pool;
    return refusal;
  }

  instancesFor(call: Call): Instance[] {
    return this.placeOf(call).instances;
  }

  /** Whether the call is held to a shard, and a common instance outside it has lately worked. */
  worksBeyondShard(call: Call, since: number): boolean {
    const { instances } = this.placeOf(call);
    if (instances === this.common.instances) return false;
    return this.common.instances.some(
      (each) => each.failuresInRow === 0 && each.succeededAt >= since && !instances.includes(each),
    );
  }

  private placeOf({ tenant }: Call): Place {
    if (this.placedOn !== this.upstream.instances) this.startOver();
    if (tenant === undefined) return this.common;
    const { tenants, restraints } = this.snapshot;
    const profile = tenants.profileOf(tenant);
    const isQuarantined = restraints.get(tenant)?.state === 'quarantined';
    if (profile.pool === undefined && profile.shardSize === undefined && !isQuarantined) return this.common;
    let place = this.byTenant.get(tenant);
    if (place) return place;
    const { mode, instances } = this.placer.place(tenant, profile, isQuarantined);
    const pool = { dedicated: profile.pool, quarantined: QUARANTINE_POOL }[mode as string];
    const detail = `The pool ${pool} of ${this.upstream.service} has no healthy instance, and ${tenant} may use no other.`;
    place = { instances, pool, refusal: this.common.refusal };
    if (pool !== undefined) place.refusal = instances.length === 0 ? problem('no-endpoint', detail) : undefined;
    if (this.byTenant.size >= MAX_REMEMBERED_TENANTS) this.byTenant.clear();
    this.byTenant.set(tenant, place);
    return place;
  }

  private startOver(): void {
    const { instances, service } = this.upstream;
    const remembered = this.snapshot.pools.flatMap((each) => (each.service === service ? [each.pool] : []));
    this.placedOn = instances;
    this.placer = new Placer(instances, remembered);
    this.byTenant.clear();
    const { common } = this.placer;
    const detail = `Every healthy instance of ${service} is in a pool, and this call is for none of them.`;
    const refusal = common.length === 0 && instances.length > 0 ? problem('no-endpoint', detail) : undefined;
    this.common = { instances: common, pool: undefined, refusal };
  }
}
