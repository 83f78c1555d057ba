'use client';
import { useQuery } from '@tanstack/react-query';
import { EmptyState } from '../../ui/empty-state.tsx';
import { formatRate } from '../../ui/format.ts';
import { Page, Section } from '../../ui/page.tsx';
import { SearchBox, useSearch } from '../../ui/search-box.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Loaded } from '../api/loaded.tsx';
import { type Outputs, useTRPC } from '../api/trpc.ts';
import { EventList } from '../events/event-list.tsx';
import { NewPolicyLink } from '../policies/new-policy-link.tsx';
import { ServiceLink } from '../services/service-link.tsx';
import { usePeriod } from '../traffic/period.tsx';
import { TroubleRate } from '../traffic/trouble-rate.tsx';
import { LimiterCharts } from './limiter-charts.tsx';
import { LimiterTable, Saturation } from './limiter-table.tsx';

type Limits = Outputs['limits']['list'];

const SATURATION_COLUMNS: Column<Limits['saturation'][number]>[] = [
  { title: 'Service', cell: ({ service }) => <ServiceLink name={service} /> },
  { title: 'Fullest limit', cell: ({ name }) => name },
  { title: 'Saturation', alignEnd: true, cell: ({ saturation }) => <Saturation share={saturation} /> },
];

const ROUTE_COLUMNS: Column<Limits['routes'][number]>[] = [
  { title: 'Service', cell: ({ service }) => <ServiceLink name={service} /> },
  { title: 'Route', cell: ({ route }) => <code className="wrap-anywhere text-xs">{route}</code> },
  { title: 'Rate', alignEnd: true, cell: ({ rate }) => formatRate(rate) },
  { title: 'Refused', alignEnd: true, cell: ({ refused }) => <TroubleRate rate={refused} tone="refused" /> },
];

export function LimitsPage() {
  const { windowMs, picker } = usePeriod('1m');
  const limits = useQuery(useTRPC().limits.list.queryOptions({ windowMs }));
  const { matches } = useSearch();
  return (
    <Page
      title="Limits"
      lead="The load that each limiter is offered, and how much of it gets through."
      actions={picker}
    >
      <Loaded query={limits}>
        {({ limiters, saturation, routes }) => (
          <>
            {limiters.length === 0 ? (
              <EmptyState
                title="Nothing is limited"
                action={<NewPolicyLink kind="adaptive-limit">New adaptive limit</NewPolicyLink>}
              >
                An adaptive limit protects a service from overload, and needs no number.
              </EmptyState>
            ) : (
              <>
                <LimiterCharts limiters={limiters} windowMs={windowMs} />
                <Section title="Limiters" actions={<SearchBox label="Find a limiter" />}>
                  <LimiterTable limiters={limiters.filter(({ key, service }) => matches(key, service))} />
                </Section>
              </>
            )}
            <div className="grid items-start gap-x-4 gap-y-6 xl:grid-cols-2">
              <Section title="Saturation" lead="Offered load against capacity. Past 100%, more instances would help.">
                <Table
                  label="Saturation"
                  columns={SATURATION_COLUMNS}
                  rows={saturation}
                  rowKey={({ service }) => service}
                  empty="No service has an adaptive limit, or another limit on a whole instance."
                />
              </Section>
              <Section title="Busiest routes" lead="Across the mesh, as their callers saw them.">
                <Table
                  label="Busiest routes"
                  columns={ROUTE_COLUMNS}
                  rows={routes.slice(0, 10)}
                  rowKey={({ service, route }) => `${service} ${route}`}
                  empty="No calls in this period."
                />
              </Section>
            </div>
          </>
        )}
      </Loaded>
      <Section title="Limiting events">
        <EventList type="limiting" limit={15} empty="No limiter has refused a call." />
      </Section>
    </Page>
  );
}
