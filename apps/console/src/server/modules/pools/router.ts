import { name } from '@ballast/shared/policies/fields';
import * as z from 'zod';
import { reason, text } from '../../inputs.ts';
import { runCommand } from '../../mesh/command.ts';
import { policiesOf } from '../../mesh/state.ts';
import { operator, router, viewer } from '../../trpc.ts';
import { instanceLister } from '../services/instances.ts';
import { dedicatedTenants } from '../tenants/neighbourhood.ts';
import { removePool } from './pools.ts';

export const poolsRouter = router({
  list: viewer.input(z.object({ service: text(256).optional() }).prefault({})).query(({ ctx, input }) => {
    const state = ctx.state.current;
    const instancesOf = instanceLister(ctx);
    const tenants = dedicatedTenants(policiesOf(state));
    const wanted = [...state.pools.values()].filter(
      ({ document }) => document.service === (input.service ?? document.service),
    );
    return wanted.map(({ document: { service, pool }, at }) => {
      const instances = instancesOf(service).filter((instance) => instance.pool === pool);
      const healthy = instances.filter((instance) => instance.health === 'passing').length;
      return { service, pool, since: at, instances: instances.length, healthy, tenants: tenants.get(pool) ?? [] };
    });
  }),

  remove: operator
    .input(z.strictObject({ service: name, pool: name, reason }))
    .mutation(({ ctx, input: { reason, ...pool } }) => runCommand(ctx, reason, removePool(ctx, pool))),
});
