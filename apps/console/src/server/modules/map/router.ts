import { overWindow } from '../../inputs.ts';
import { router, viewer } from '../../trpc.ts';
import { Breakers } from '../breakers/queries.ts';
import { registeredServices } from '../services/names.ts';
import { serviceSummarizer } from '../services/queries.ts';

export const mapRouter = router({
  /** An edge is there only if agents carried calls along it in the window. */
  get: viewer.input(overWindow).query(async ({ ctx, input: { windowMs } }) => {
    const traffic = await ctx.edges(windowMs);
    const breakers = new Breakers(ctx);
    const names = registeredServices(ctx);
    for (const { caller, service } of traffic.edges) names.add(caller).add(service);
    return {
      at: Date.now(),
      windowMs,
      nodes: [...names].sort().map(serviceSummarizer(ctx, traffic, breakers)),
      edges: traffic.edges.map((edge) => ({ ...edge, breaker: breakers.stateOf(edge.service, edge.caller) })),
    };
  }),
});
