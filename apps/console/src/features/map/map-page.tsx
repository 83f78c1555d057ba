'use client';
import { useQuery } from '@tanstack/react-query';
import { useUrlParam } from '../../ui/use-url-param.ts';
import { Loaded } from '../api/loaded.tsx';
import { type Outputs, useTRPC } from '../api/trpc.ts';
import { NoServices } from '../services/no-services.tsx';
import type { Condition } from '../traffic/condition.ts';
import { usePeriod } from '../traffic/period.tsx';
import { Stroke } from './call-edge.tsx';
import { MapCanvas } from './map-canvas.tsx';
import { OverviewPanel } from './overview-panel.tsx';
import { ServicePanel } from './service-panel.tsx';
import { isCrowded, neighbourhood, REMEMBERED_MS, topologyOf } from './topology.ts';

type MapData = Outputs['map']['get'];

const TOPOLOGY_POLL_MS = 4000;

const LEGEND: [Condition, string][] = [
  ['well', 'Succeeding'],
  ['failing', 'Service failing'],
  ['refused', 'Refused by the mesh'],
  ['answered', 'Answered by a switch'],
  ['idle', 'Idle'],
];

export function MapPage() {
  const trpc = useTRPC();
  const { windowMs, picker } = usePeriod('10s');
  const live = useQuery(trpc.map.get.queryOptions({ windowMs }));
  const earlier = useQuery(
    trpc.map.get.queryOptions({ windowMs: REMEMBERED_MS }, { refetchInterval: TOPOLOGY_POLL_MS }),
  );
  const [selected, select] = useUrlParam('service');
  const service = live.data && topologyOf(live.data, earlier.data).services.find(({ name }) => name === selected);

  return (
    <div className="flex grow max-lg:flex-col lg:min-h-0">
      <title>Map · Ballast</title>
      <div className="flex min-w-0 grow flex-col">
        <header className="flex flex-wrap items-center justify-between gap-2 px-4 pt-3 md:px-6">
          <h1 className="text-2xl font-semibold tracking-tight">Map</h1>
          {picker}
        </header>
        <Loaded query={live}>
          {(data) =>
            earlier.isFetched && <MapBody live={data} earlier={earlier.data} selected={selected} onSelect={select} />
          }
        </Loaded>
      </div>
      {service ? (
        <ServicePanel key={service.name} service={service} edges={live.data?.edges ?? []} onSelect={select} />
      ) : (
        live.data && live.data.nodes.length > 0 && <OverviewPanel services={live.data.nodes} onSelect={select} />
      )}
    </div>
  );
}

interface BodyProps {
  live: MapData;
  earlier: MapData | undefined;
  selected: string;
  onSelect: (service: string) => void;
}

function MapBody({ live, earlier, ...selection }: BodyProps) {
  const [scope, setScope] = useUrlParam('show');
  const topology = topologyOf(live, earlier);
  const focus = isCrowded(topology) && scope !== 'all' ? neighbourhood(topology, selection.selected) : undefined;
  if (topology.services.length === 0) {
    return (
      <div className="p-4 md:p-6">
        <NoServices />
      </div>
    );
  }
  return (
    <>
      {isCrowded(topology) && (
        <p className="px-4 py-2 text-[13px] text-muted md:px-6">
          {focus && `Showing ${focus.centre} and its neighbours. `}
          <button type="button" className="link" onClick={() => setScope(focus ? 'all' : '')}>
            {focus ? 'Show the whole mesh' : 'Show one service and its neighbours'}
          </button>
        </p>
      )}
      <div className="h-[68dvh] lg:h-auto lg:min-h-0 lg:grow">
        <MapCanvas {...(focus ?? topology)} edges={live.edges} {...selection} />
      </div>
      <ul aria-label="Legend" className="flex flex-wrap gap-x-4 gap-y-1 px-4 py-3 text-xs text-muted md:px-6">
        {LEGEND.map(([condition, meaning]) => (
          <li key={condition} className="flex items-center gap-1.5">
            <svg width="22" height="4" aria-hidden>
              <Stroke path="M0,2H22" condition={condition} />
            </svg>
            {meaning}
          </li>
        ))}
        <li className="ml-auto">Labels: success, rate · p99</li>
      </ul>
    </>
  );
}
