import { X } from 'lucide-react';
import Link from 'next/link';
import { useEffect, useRef } from 'react';
import { Button, buttonClass } from '../../ui/button.tsx';
import { Section } from '../../ui/page.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import type { Edge, Service } from '../api/trpc.ts';
import { ServiceControls } from '../services/service-controls.tsx';
import { serviceHref } from '../services/service-link.tsx';
import { ServiceStatus } from '../services/service-status.tsx';
import { KeyFigures, OutcomeCounts, statsColumns } from '../traffic/figures.tsx';

interface Props {
  service: Service;
  edges: Edge[];
  onSelect: (service: string) => void;
}

export function ServicePanel({ service, edges, onSelect }: Props) {
  const { name, stats } = service;
  const heading = useRef<HTMLHeadingElement>(null);
  // Brings the keyboard here and, on a phone, scrolls the panel into view.
  useEffect(() => heading.current?.focus(), []);

  function neighbours(title: string, end: 'caller' | 'service', rows: Edge[]) {
    const other: Column<Edge> = {
      title: 'Service',
      cell: (edge) => (
        <button type="button" className="link" onClick={() => onSelect(edge[end])}>
          {edge[end]}
        </button>
      ),
    };
    const columns = [other, ...statsColumns((edge: Edge) => edge).filter((column) => !column.wideOnly)];
    return (
      rows.length > 0 && (
        <Section title={title}>
          <Table label={title} columns={columns} rows={rows} rowKey={(edge) => edge[end]} />
        </Section>
      )
    );
  }

  return (
    <aside aria-label={name} className="side-panel">
      <div className="flex flex-col gap-2">
        <div className="flex items-center gap-1">
          <h2 ref={heading} tabIndex={-1} className="wrap-anywhere grow text-lg font-semibold outline-none">
            {name}
          </h2>
          <Link href={serviceHref(name)} className={buttonClass()}>
            Details
          </Link>
          <Button look="quiet" aria-label="Close the panel" onClick={() => onSelect('')}>
            <X />
          </Button>
        </div>
        <ServiceStatus service={service} />
      </div>
      {service.kind !== 'ingress' && (
        <>
          <div className="flex min-h-22 shrink-0 flex-col gap-2">
            <KeyFigures stats={stats} />
            <OutcomeCounts stats={stats} />
          </div>
          <ServiceControls service={name} />
        </>
      )}
      {neighbours(
        'Callers',
        'caller',
        edges.filter((edge) => edge.service === name),
      )}
      {neighbours(
        'Dependencies',
        'service',
        edges.filter((edge) => edge.caller === name),
      )}
    </aside>
  );
}
