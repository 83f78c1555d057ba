import { plural } from '@ballast/shared/wording';
import { useQuery } from '@tanstack/react-query';
import { Notice } from '../../ui/notice.tsx';
import { Section } from '../../ui/page.tsx';
import { type Service, useTRPC } from '../api/trpc.ts';
import { EventList } from '../events/event-list.tsx';
import { ServiceStatus } from '../services/service-status.tsx';
import { LostEdges } from '../tenants/lost-edges.tsx';
import { conditionOf } from '../traffic/condition.ts';
import { Success } from '../traffic/figures.tsx';
import { BriefTable } from './brief-table.tsx';
import { StalledWork } from './stalled-work.tsx';

const AGENTS_POLL_MS = 3000;

function needsAttention({ health, breaker, stats }: Service): boolean {
  const condition = conditionOf(stats);
  const isUnwell = health === 'down' || health === 'degraded' || condition === 'failing' || condition === 'refused';
  return isUnwell || breaker !== 'closed';
}

/** Beside the map while nothing is selected. It is always there, so that a click does not resize the map. */
export function OverviewPanel({ services, onSelect }: { services: Service[]; onSelect: (service: string) => void }) {
  const { data: agents } = useQuery(useTRPC().agents.list.queryOptions(undefined, { refetchInterval: AGENTS_POLL_MS }));
  const troubled = services.filter(needsAttention);
  const isIdle = services.every(({ stats }) => stats.calls === 0);
  const inMesh = services.filter(({ kind }) => kind !== 'ingress');
  const connectedCount = agents?.filter((agent) => agent.connected).length ?? 0;
  const refusing = agents?.filter((agent) => agent.refused) ?? [];
  const calm = isIdle ? 'No calls in this period' : 'Calls are succeeding';

  return (
    <aside aria-label="Overview" tabIndex={0} className="side-panel">
      <div>
        <h2 className="text-lg font-semibold">
          {troubled.length > 0 ? `${plural(troubled.length, 'service')} to look at` : calm}
        </h2>
        <p className="text-muted">
          {plural(inMesh.length, 'service')}
          {agents && ` · ${connectedCount} of ${plural(agents.length, 'agent')} connected`}
        </p>
      </div>
      {refusing[0] && (
        <Notice tone="bad">
          {plural(refusing.length, 'agent')} refused an update. {refusing[0].instance} says: {refusing[0].refused}
        </Notice>
      )}
      <StalledWork />
      {troubled.length > 0 && (
        <ul className="card divide-y">
          {troubled.map((service) => (
            <li key={service.name} className="relative flex flex-col gap-1.5 p-3 hover:bg-page">
              <div className="flex justify-between gap-2">
                <button
                  type="button"
                  onClick={() => onSelect(service.name)}
                  className="truncate font-semibold after:absolute after:inset-0"
                >
                  {service.name}
                </button>
                <Success stats={service.stats} />
              </div>
              <ServiceStatus service={service} />
            </li>
          ))}
        </ul>
      )}
      <LostEdges />
      <Section title="Recent events">
        <EventList limit={3} empty="No breaker has changed state, and no instance was ejected." />
      </Section>
      <Section title="All services" lead="Select one for its switches and its breaker.">
        <BriefTable label="All services" rows={inMesh} onSelect={onSelect} />
      </Section>
    </aside>
  );
}
