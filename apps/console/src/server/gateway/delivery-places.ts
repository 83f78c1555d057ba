import { type Member, Placer } from '@ballast/shared/tenants/placement';
import { TenantBook } from '@ballast/shared/tenants/tenant-book';
import type { Fleet } from '../fleet/fleet.ts';
import { hasExpired, type MeshState, policiesOf, poolsOf } from '../mesh/state.ts';
import type { StateStore } from '../mesh/state-store.ts';

/** The instances, on any server, that may take a tenant's deliveries: those that an agent would send its calls to. */
export class DeliveryPlaces {
  readonly #store: StateStore;
  readonly #fleet: Fleet;
  readonly #placers = new Map<string, Placer<Member>>();
  #state: MeshState | undefined;
  #book = new TenantBook([]);

  constructor(store: StateStore, fleet: Fleet) {
    this.#store = store;
    this.#fleet = fleet;
    fleet.on('change', ({ service }) => this.#placers.delete(service));
  }

  /** As with calls, a drained instance is used only when there is no other. */
  instancesFor(service: string, tenant: string | undefined): Member[] {
    const state = this.#current();
    const placed = this.#placed(service, tenant, state);
    const undrained = placed.filter(({ id }) => {
      const drain = state.overrides.get(`drain/${service}/${id}`)?.document;
      return !drain || hasExpired(drain, Date.now());
    });
    return undrained.length > 0 ? undrained : placed;
  }

  #placed(service: string, tenant: string | undefined, state: MeshState): Member[] {
    const placer = this.#placerOf(service, state);
    if (tenant === undefined) return placer.common;
    const held = state.overrides.get(`tenant/${tenant}`)?.document;
    const isQuarantined = held?.type === 'tenant' && held.state === 'quarantined' && !hasExpired(held, Date.now());
    return placer.place(tenant, this.#book.profileOf(tenant), isQuarantined).instances;
  }

  #current(): MeshState {
    const state = this.#store.current;
    if (state === this.#state) return state;
    if (state.policies !== this.#state?.policies) this.#book = new TenantBook(policiesOf(state));
    this.#placers.clear();
    return (this.#state = state);
  }

  #placerOf(service: string, state: MeshState): Placer<Member> {
    let placer = this.#placers.get(service);
    if (placer) return placer;
    const healthy = this.#fleet
      .ofService(service)
      .filter((agent) => this.#fleet.presenceOf(agent) === 'connected' && agent.health?.status === 'passing')
      .flatMap(({ endpoint }) => endpoint ?? []);
    const remembered = poolsOf(state).flatMap((each) => (each.service === service ? [each.pool] : []));
    this.#placers.set(service, (placer = new Placer(healthy, remembered)));
    return placer;
  }
}
