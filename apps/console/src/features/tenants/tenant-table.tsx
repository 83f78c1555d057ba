import { Hand } from 'lucide-react';
import { Badge } from '../../ui/badge.tsx';
import { formatRate, NO_DATA } from '../../ui/format.ts';
import { Meter } from '../../ui/meter.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { useSteadyOrder } from '../../ui/use-steady-order.ts';
import type { Outputs } from '../api/trpc.ts';
import { TroubleRate } from '../traffic/trouble-rate.tsx';
import { TenantActions } from './tenant-actions.tsx';
import { TenantLink, TenantLinks } from './tenant-link.tsx';

type Tenant = Outputs['tenants']['list']['items'][number];

export function HeldBadge({ override }: Pick<Tenant, 'override'>) {
  if (!override) return null;
  return (
    <Badge tone="accent" icon={Hand}>
      {override.state === 'throttled' ? `Throttled to ${override.rate}` : 'In quarantine'}
    </Badge>
  );
}

function Mode({ tenant: { isolation, partition, pools, spillOver } }: { tenant: Tenant }) {
  const servicesOf = (some: Tenant['pools']) => some.map(({ service }) => service).join(', ');
  const empty = pools.filter(({ isEmpty }) => isEmpty);
  const where = pools.length > 0 ? `At ${servicesOf(pools)}; shared elsewhere` : 'No pool yet: shared everywhere';
  return (
    <>
      <p className="capitalize">{isolation}</p>
      <p className="text-xs text-muted">{isolation === 'dedicated' ? where : partition}</p>
      {empty.length > 0 && (
        <Badge tone={spillOver ? 'warn' : 'bad'}>
          {spillOver ? 'Spills over' : 'No instance'} at {servicesOf(empty)}
        </Badge>
      )}
    </>
  );
}

const COLUMNS: Column<Tenant>[] = [
  {
    title: 'Tenant',
    cell: ({ tenant, tier, override }) => (
      <>
        <TenantLink tenant={tenant} /> <HeldBadge override={override} />
        <p className="text-xs text-muted">{tier ? `Tier ${tier}` : 'No tier'}</p>
      </>
    ),
  },
  { title: 'Mode', wideOnly: true, cell: (tenant) => <Mode tenant={tenant} /> },
  {
    title: 'Shares instances with',
    wideOnly: true,
    cell: ({ sharesWith, sharesWithMore, load }) => (
      <span className="text-[13px] text-muted">
        {sharesWith.length > 0 ? <TenantLinks tenants={sharesWith} /> : load.rate > 0 ? 'Nobody' : NO_DATA}
        {sharesWithMore && ' and more'}
      </span>
    ),
  },
  { title: 'Load', alignEnd: true, cell: ({ load }) => (load.rate > 0 ? formatRate(load.rate) : 'idle') },
  { title: 'Share', alignEnd: true, wideOnly: true, cell: ({ share }) => <Meter share={share} tone="accent" /> },
  { title: 'Refused', alignEnd: true, cell: ({ load }) => <TroubleRate rate={load.refused} tone="refused" /> },
  {
    title: 'Failed',
    alignEnd: true,
    wideOnly: true,
    cell: ({ load }) => <TroubleRate rate={load.failed} tone="bad" />,
  },
  { title: 'Actions', alignEnd: true, cell: (each) => <TenantActions tenant={each.tenant} override={each.override} /> },
];

export function TenantTable({ tenants }: { tenants: Tenant[] }) {
  const { ordered, holdProps } = useSteadyOrder(tenants.map((each) => ({ ...each, key: each.tenant })));
  return (
    <div {...holdProps}>
      <Table<Tenant>
        label="Tenants"
        columns={COLUMNS}
        rows={ordered}
        rowKey={({ tenant }) => tenant}
        empty="No tenant matches."
      />
    </div>
  );
}
