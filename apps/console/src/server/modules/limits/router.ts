import { LIMITER_KINDS } from '@ballast/shared/protocol/limits';
import * as z from 'zod';
import { overWindow, text, windowMs } from '../../inputs.ts';
import { runCommand } from '../../mesh/command.ts';
import { operator, router, viewer } from '../../trpc.ts';
import { limitSetting, setLimit } from './commands.ts';
import { busiestRoutes, limiterSeries, listLimiters, saturationByService } from './queries.ts';

export const limitsRouter = router({
  list: viewer.input(overWindow).query(async ({ ctx, input }) => {
    const [limiters, routes] = await Promise.all([
      listLimiters(ctx, input.windowMs),
      busiestRoutes(ctx, input.windowMs),
    ]);
    return { limiters, saturation: saturationByService(limiters), routes };
  }),

  series: viewer
    .input(z.object({ kind: z.enum(LIMITER_KINDS), name: text(256), service: text(256), windowMs }))
    .query(({ ctx, input }) => limiterSeries(ctx, input, input.windowMs)),

  set: operator.input(limitSetting).mutation(({ ctx, input }) => runCommand(ctx, input.reason, setLimit(input))),
});
