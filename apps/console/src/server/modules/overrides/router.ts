import { overrideKey } from '@ballast/shared/protocol/overrides';
import type { MeshState } from '../../mesh/state.ts';
import { router, viewer } from '../../trpc.ts';
import { activeOverrides, describeOverride } from './queries.ts';

export function listOverrides(state: MeshState) {
  return activeOverrides(state)
    .map((override) => ({ ...override, key: overrideKey(override), summary: describeOverride(override) }))
    .sort((a, b) => b.revision - a.revision);
}

export const overridesRouter = router({
  list: viewer.query(({ ctx }) => listOverrides(ctx.state.current)),
});
