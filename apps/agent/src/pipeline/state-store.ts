import type { Report } from '@ballast/shared/protocol/report';
import type { Upstream } from '../upstream/upstream.ts';

/** What a stage remembers between calls: circuits, buckets, permits. Each bounds its own size. */
export interface StageState {
  report?(into: Report, now: number): void;
  close?(): void;
}

interface Owner {
  kind: string;
  name: string;
}

const idOf = ({ kind, name }: Owner) => `${kind}/${name}`;

/**
 * Keeps stages' state apart from the routes, which are rebuilt on every change, so that an edit never resets it. State
 * ends with its policy or its upstream, and as both are limited in number, so is this.
 */
export class StateStore {
  private readonly byUpstream = new Map<Upstream, Map<string, { owner: string | undefined; state: StageState }>>();

  /** Without a `policy`, the state belongs to a default and lasts as long as the upstream. */
  get<State extends object>(upstream: Upstream, policy: Owner | undefined, key: string, create: () => State): State {
    const entries = this.byUpstream.get(upstream) ?? new Map();
    this.byUpstream.set(upstream, entries);
    const owner = policy && idOf(policy);
    const id = `${owner} ${key}`;
    if (!entries.has(id)) entries.set(id, { owner, state: create() });
    return entries.get(id).state as State;
  }

  *[Symbol.iterator](): Iterator<StageState> {
    for (const entries of this.byUpstream.values()) for (const { state } of entries.values()) yield state;
  }

  keepOnly(policies: readonly Owner[]): void {
    const kept = new Set(policies.map(idOf));
    for (const entries of this.byUpstream.values()) {
      for (const [id, { owner, state }] of entries) {
        if (owner === undefined || kept.has(owner)) continue;
        entries.delete(id);
        state.close?.();
      }
    }
  }

  forget(upstream: Upstream): void {
    for (const { state } of this.byUpstream.get(upstream)?.values() ?? []) state.close?.();
    this.byUpstream.delete(upstream);
  }
}
