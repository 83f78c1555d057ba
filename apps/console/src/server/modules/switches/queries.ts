import { summarize } from '@ballast/shared/policies/policy';
import { type MeshState, policiesOf } from '../../mesh/state.ts';
import { activeOfType } from '../overrides/queries.ts';

export function degradePolicies(state: MeshState) {
  return policiesOf(state).filter((policy) => policy.kind === 'degrade');
}

export function listSwitches(state: MeshState) {
  const overrides = new Map(activeOfType(state, 'switch').map((override) => [override.name, override]));
  return degradePolicies(state).map((policy) => {
    const { name, service, caller, match, mode, spec } = policy;
    const override = overrides.get(name);
    return {
      name,
      service,
      caller,
      match,
      mode,
      action: spec.action,
      level: spec.level,
      summary: summarize(policy),
      state: override?.state ?? ('auto' as const),
      /** Whether it is answering calls now. */
      active: override?.state === 'on' && mode !== 'off',
      override,
    };
  });
}
