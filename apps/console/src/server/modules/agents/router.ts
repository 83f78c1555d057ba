import { KIND_NAMES } from '@ballast/shared/policies/kinds';
import { refusalOf } from '../../fleet/agent-record.ts';
import type { Fleet } from '../../fleet/fleet.ts';
import { router, viewer } from '../../trpc.ts';

export function listAgents(fleet: Fleet) {
  return fleet
    .all()
    .sort((a, b) => a.key.localeCompare(b.key))
    .map((agent) => ({
      service: agent.service,
      instance: agent.instance,
      version: agent.version,
      connected: fleet.presenceOf(agent) === 'connected',
      /** When it connected or, if it is lost, when it dropped off. */
      since: agent.endedAt ?? agent.connectedAt,
      /** The revision up to which it has answered for both of its documents. */
      revision: Math.min(agent.acks.policies?.revision ?? 0, agent.acks.overrides?.revision ?? 0),
      refused: refusalOf(agent),
      health: agent.health,
      unknownKinds: KIND_NAMES.filter((kind) => !agent.kinds.includes(kind)),
    }));
}

export const agentsRouter = router({
  list: viewer.query(({ ctx }) => listAgents(ctx.fleet)),
});
