import { plural } from '@ballast/shared/wording';
import { LockKeyhole, LockKeyholeOpen } from 'lucide-react';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { Notice } from '../../ui/notice.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Timestamp } from '../../ui/time.tsx';
import { useCanOperate } from '../api/session.ts';
import type { ServiceDetail } from '../api/trpc.ts';
import { ExpiryField, ReasonField, spanMs } from '../overrides/override-fields.tsx';
import { useOverrides } from '../overrides/use-overrides.ts';

type Instance = ServiceDetail['instances'][number];

const HEALTH = {
  passing: { tone: 'good', label: 'Passing' },
  critical: { tone: 'bad', label: 'Failing' },
  unknown: { tone: 'muted', label: 'Unknown' },
} as const;

const COLUMNS: Column<Instance>[] = [
  {
    title: 'Instance',
    cell: ({ id, address, pool }) => (
      <>
        <p className="font-medium">{id}</p>
        <p className="text-xs text-muted">{[address, pool && `pool ${pool}`].filter(Boolean).join(' · ')}</p>
      </>
    ),
  },
  {
    title: 'Health',
    cell: ({ health, healthDetail, ejectedBy, drained }) => (
      <>
        <div className="flex flex-wrap gap-1">
          <Badge tone={HEALTH[health].tone}>{HEALTH[health].label}</Badge>
          {ejectedBy > 0 && <Badge tone="warn">Ejected by {plural(ejectedBy, 'caller')}</Badge>}
          {drained && <Badge tone="accent">Drained</Badge>}
        </div>
        <p className="wrap-anywhere mt-0.5 text-xs text-muted">{healthDetail}</p>
      </>
    ),
  },
  { title: 'Callers', wideOnly: true, cell: (instance) => instance.address && <Identity instance={instance} /> },
  { title: 'Agent', wideOnly: true, cell: (instance) => <AgentState instance={instance} /> },
];

function Identity({ instance: { tls } }: { instance: Instance }) {
  return (
    <Badge tone={tls ? 'good' : 'warn'} icon={tls ? LockKeyhole : LockKeyholeOpen}>
      {tls ? 'Verified by mutual TLS' : 'Unverified'}
    </Badge>
  );
}

function AgentState({ instance: { agent, meshed } }: { instance: Instance }) {
  if (!agent) return <Badge tone={meshed ? 'warn' : 'muted'}>{meshed ? 'Not connected' : 'None'}</Badge>;
  return (
    <>
      <p className={agent.connected ? undefined : 'font-medium text-bad'}>
        {agent.connected ? 'Connected' : 'Lost'} since <Timestamp at={agent.since} />
      </p>
      <p className="text-xs text-muted">version {agent.version}</p>
      {agent.refused && <p className="wrap-anywhere text-xs text-bad">Refused its last update: {agent.refused}</p>}
    </>
  );
}

function DrainAction({ service, instance, all }: { service: string; instance: Instance; all: Instance[] }) {
  const { change, changeAtOnce } = useOverrides();
  const drain = { type: 'drain', service, instance: instance.id } as const;
  if (instance.drained) {
    return (
      <Button aria-label={`Undrain ${instance.id}`} onClick={() => changeAtOnce({ clear: drain })}>
        Undrain
      </Button>
    );
  }
  const isLast = all.every(
    (other) => other === instance || !other.takesCalls || other.drained || other.health === 'critical',
  );
  return (
    <DialogButton
      label="Drain"
      name={`Drain ${instance.id}`}
      title={`Drain ${instance.id}`}
      description="Callers send it no new calls, but for its sticky sessions. Calls in flight finish."
      submitLabel="Drain"
      onSubmit={({ for: span, reason }) => change({ set: drain, forMs: spanMs(span), reason })}
    >
      {isLast && <Notice tone="warn">{service} has no other instance to take its calls.</Notice>}
      <ExpiryField />
      <ReasonField />
    </DialogButton>
  );
}

export function InstanceTable({ service, instances }: { service: string; instances: Instance[] }) {
  const actions: Column<Instance> = {
    title: 'Action',
    alignEnd: true,
    cell: (instance) => instance.address && <DrainAction service={service} instance={instance} all={instances} />,
  };
  const columns = useCanOperate() ? [...COLUMNS, actions] : COLUMNS;
  return (
    <Table label="Instances" columns={columns} rows={instances} rowKey={({ id }) => id} empty="None is registered." />
  );
}
