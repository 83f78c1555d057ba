import { X } from 'lucide-react';
import Link from 'next/link';
import { useEffect, useRef } from 'react';
import { Button, buttonClass } from '../../ui/button.tsx';
import { Section } from '../../ui/page.tsx';
import type { Edge, Service } from '../api/trpc.ts';
import { ServiceControls } from '../services/service-controls.tsx';
import { serviceHref } from '../services/service-link.tsx';
import { ServiceStatus } from '../services/service-status.tsx';
import { KeyFigures, OutcomeCounts } from '../traffic/figures.tsx';
import { BriefTable } from './brief-table.tsx';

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
    return (
      rows.length > 0 && (
        <Section title={title}>
          <BriefTable label={title} rows={rows.map((edge) => ({ name: edge[end], stats: edge }))} onSelect={onSelect} />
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
