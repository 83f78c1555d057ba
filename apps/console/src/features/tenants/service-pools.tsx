import { QUARANTINE_POOL } from '@ballast/shared/policies/kinds/tenant';
import { useQuery } from '@tanstack/react-query';
import { Badge } from '../../ui/badge.tsx';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { Section } from '../../ui/page.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { useToast } from '../../ui/toast.tsx';
import { rolloutToast } from '../api/rollout-toast.ts';
import { useCanOperate } from '../api/session.ts';
import { type Outputs, useTRPC, useTRPCClient } from '../api/trpc.ts';
import { ReasonField } from '../overrides/override-fields.tsx';
import { TenantLinks } from './tenant-link.tsx';

type Pool = Outputs['pools']['list'][number];

function RemoveButton({ service, pool }: Pick<Pool, 'service' | 'pool'>) {
  const client = useTRPCClient();
  const toast = useToast();
  if (!useCanOperate()) return null;
  return (
    <DialogButton
      label="Remove"
      look="danger"
      name={`Remove pool ${pool}`}
      title={`Remove pool ${pool} of ${service}?`}
      description="Its tenants lose their isolation here: their calls go to the common instances, until one starts with this pool again."
      submitLabel="Remove pool"
      submitLook="danger"
      onSubmit={async ({ reason }) => toast(rolloutToast(await client.pools.remove.mutate({ service, pool, reason })))}
    >
      <ReasonField />
    </DialogButton>
  );
}

const COLUMNS: Column<Pool>[] = [
  { title: 'Pool', cell: ({ pool }) => <span className="font-medium">{pool}</span> },
  {
    title: 'Serves',
    cell: ({ pool, tenants }) => {
      if (pool === QUARANTINE_POOL) return 'Tenants in quarantine';
      return tenants.length > 0 ? <TenantLinks tenants={tenants} /> : 'Nobody: no tenant is dedicated to it';
    },
  },
  {
    title: 'Instances',
    cell: ({ healthy, instances }) =>
      healthy > 0 ? `${healthy} of ${instances} healthy` : <Badge tone="bad">No healthy instance</Badge>,
  },
  { title: 'Actions', alignEnd: true, cell: (pool) => pool.healthy === 0 && <RemoveButton {...pool} /> },
];

export function ServicePools({ service }: { service: string }) {
  const { data: pools } = useQuery(useTRPC().pools.list.queryOptions({ service }));
  if (!pools?.length) return null;
  return (
    <Section
      title="Pools"
      lead="A pool is remembered until it is removed, so its tenant never lands on the common instances by accident."
    >
      <Table label="Pools" columns={COLUMNS} rows={pools} rowKey={({ pool }) => pool} />
    </Section>
  );
}
