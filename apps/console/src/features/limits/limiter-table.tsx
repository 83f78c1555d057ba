import { Hand } from 'lucide-react';
import { Badge } from '../../ui/badge.tsx';
import { formatLatency, formatRate, NO_DATA } from '../../ui/format.ts';
import { Meter } from '../../ui/meter.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { useSteadyOrder } from '../../ui/use-steady-order.ts';
import { useUrlParam } from '../../ui/use-url-param.ts';
import { TroubleRate } from '../traffic/trouble-rate.tsx';
import { describePlace, KIND_LABELS, type Limiter } from './limiter.ts';
import { LimiterActions } from './limiter-actions.tsx';

const NEARLY_FULL = 0.8;

export function Saturation({ share }: { share: number }) {
  return <Meter share={share} tone={share > 1 ? 'refused' : share >= NEARLY_FULL ? 'warn' : 'good'} />;
}

function Name({ limiter }: { limiter: Limiter }) {
  const [, select] = useUrlParam('limiter');
  return (
    <>
      <button type="button" title="Show its charts" onClick={() => select(limiter.key)} className="link text-left">
        {limiter.name}
      </button>
      <p className="text-xs text-muted">
        {KIND_LABELS[limiter.kind]} at {describePlace(limiter)}
      </p>
    </>
  );
}

function Setting({ limiter: { kind, summary, load, mode, override } }: { limiter: Limiter }) {
  const found = load?.limit === undefined ? 'No overload seen yet' : `About ${Math.round(load.limit)} at once`;
  return (
    <div className="flex flex-col items-start gap-0.5 text-[13px]">
      {summary}
      {kind === 'adaptive-limit' && load && !override && <p className="text-xs text-muted">{found}</p>}
      {mode === 'off' && <Badge tone="muted">Off in its policy</Badge>}
      {mode === 'shadow' && <Badge tone="refused">Shadow: would refuse {formatRate(load?.wouldRefuse ?? 0)}</Badge>}
      {override?.type === 'limit' && (
        <Badge tone="accent" icon={Hand}>
          {override.state === 'off' ? 'Switched off' : `Set to ${override.rate ?? override.concurrency}`}
        </Badge>
      )}
    </div>
  );
}

const COLUMNS: Column<Limiter>[] = [
  { title: 'Limiter', cell: (limiter) => <Name limiter={limiter} /> },
  { title: 'Limit', wideOnly: true, cell: (limiter) => <Setting limiter={limiter} /> },
  { title: 'Offered', alignEnd: true, wideOnly: true, cell: ({ load }) => (load ? formatRate(load.offered) : 'idle') },
  { title: 'Served', alignEnd: true, wideOnly: true, cell: ({ load }) => formatRate(load?.served) },
  {
    title: 'Refused',
    alignEnd: true,
    cell: ({ load }) => (load ? <TroubleRate rate={load.refused} tone="refused" /> : NO_DATA),
  },
  { title: 'Wait p99', alignEnd: true, wideOnly: true, cell: ({ load }) => formatLatency(load?.waitP99Ms) },
  {
    title: 'Saturation',
    alignEnd: true,
    wideOnly: true,
    cell: ({ load }) => (load ? <Saturation share={load.saturation} /> : NO_DATA),
  },
  { title: 'Actions', alignEnd: true, cell: (limiter) => <LimiterActions limiter={limiter} /> },
];

export function LimiterTable({ limiters }: { limiters: Limiter[] }) {
  const { ordered, holdProps } = useSteadyOrder(limiters);
  return (
    <div {...holdProps}>
      <Table label="Limiters" columns={COLUMNS} rows={ordered} rowKey={({ key }) => key} empty="No limiter matches." />
    </div>
  );
}
