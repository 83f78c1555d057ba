import { useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import Link from 'next/link';
import { Timestamp } from '../../ui/time.tsx';
import { TONE_CLASS, type Tone } from '../../ui/tone.ts';
import { Loaded } from '../api/loaded.tsx';
import { type Outputs, useTRPC } from '../api/trpc.ts';
import { subscriptionHref } from '../messages/subscription.ts';
import { sagaHref } from '../sagas/saga-states.tsx';

type MeshEvent = Outputs['events']['list']['items'][number];

interface Props {
  service?: string;
  type?: MeshEvent['type'];
  limit: number;
  empty: string;
}

function toneOf({ detail }: MeshEvent): Tone {
  if (detail.type === 'breaker') return ({ closed: 'good', open: 'refused', 'half-open': 'warn' } as const)[detail.to];
  if (detail.type === 'limiting') return detail.state === 'began' ? 'refused' : 'good';
  return ['refused', 'dead-letter', 'stuck-saga'].includes(detail.type) ? 'bad' : 'warn';
}

function Summary({ event: { summary, detail } }: { event: MeshEvent }) {
  if (detail.type !== 'dead-letter' && detail.type !== 'stuck-saga') return <p>{summary}</p>;
  const href = detail.type === 'stuck-saga' ? sagaHref(detail.id) : subscriptionHref(detail.subscription, detail.cause);
  return (
    <Link href={href} prefetch={false} className="link">
      {summary}
    </Link>
  );
}

/** What agents and the server did by themselves, newest first. */
export function EventList({ empty, ...filters }: Props) {
  const events = useQuery(useTRPC().events.list.queryOptions(filters));
  return (
    <Loaded query={events}>
      {({ items }) => (
        <ol className="card divide-y text-[13px]">
          {items.length === 0 && <li className="p-3 text-muted">{empty}</li>}
          {items.map((event) => (
            <li key={event.id} className={clsx('flex gap-2.5 px-3 py-2', TONE_CLASS[toneOf(event)])}>
              <span className="mt-1.5 size-2 shrink-0 rounded-full bg-(--tone)" />
              <div className="wrap-anywhere flex min-w-0 grow flex-wrap items-baseline justify-between gap-x-4">
                <Summary event={event} />
                <p className="text-xs text-muted">
                  on {event.instance} · <Timestamp at={event.at} />
                </p>
              </div>
            </li>
          ))}
        </ol>
      )}
    </Loaded>
  );
}
