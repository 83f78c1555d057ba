import { INGRESS } from '@ballast/shared/protocol/snapshot';
import { overWindow } from '../../inputs.ts';
import { runCommand } from '../../mesh/command.ts';
import { operator, router, viewer } from '../../trpc.ts';
import { registeredServices, requireService } from '../services/names.ts';
import { breakerSetting, setBreaker } from './commands.ts';
import { listBreakers } from './queries.ts';

export const breakersRouter = router({
  list: viewer
    .input(overWindow)
    .query(async ({ ctx, input }) => listBreakers(ctx, await ctx.edges(input.windowMs), registeredServices(ctx))),

  set: operator.input(breakerSetting).mutation(async ({ ctx, input }) => {
    await requireService(ctx, input.service);
    if (input.caller && input.caller !== INGRESS) await requireService(ctx, input.caller);
    return runCommand(ctx, input.reason, setBreaker(input));
  }),
});
