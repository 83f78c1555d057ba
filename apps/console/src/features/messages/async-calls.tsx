import { useQuery } from '@tanstack/react-query';
import { Badge } from '../../ui/badge.tsx';
import { OlderNewest } from '../../ui/older-newest.tsx';
import { Section } from '../../ui/page.tsx';
import { StoredText } from '../../ui/stored-text.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Timestamp } from '../../ui/time.tsx';
import { useUrlParam } from '../../ui/use-url-param.ts';
import { ViewButton } from '../../ui/view-button.tsx';
import { Loaded } from '../api/loaded.tsx';
import { useCanOperate } from '../api/session.ts';
import { type Outputs, useTRPC } from '../api/trpc.ts';

type Operation = Outputs['operations']['list']['items'][number];

const COLUMNS: Column<Operation>[] = [
  {
    title: 'Call',
    cell: ({ id, caller, service, method, path }) => (
      <>
        <code className="wrap-anywhere text-xs">
          {method} {path}
        </code>
        <p className="text-xs text-muted">
          {caller} to {service} · {id}
        </p>
      </>
    ),
  },
  {
    title: 'State',
    cell: ({ state, status, error }) => (
      <>
        <Badge tone={state === 'succeeded' ? 'good' : state === 'failed' ? 'bad' : 'warn'}>{state}</Badge>{' '}
        <span className="wrap-anywhere text-xs text-muted">{error ?? status}</span>
      </>
    ),
  },
  { title: 'Attempts', alignEnd: true, wideOnly: true, cell: ({ attempts }) => attempts },
  { title: 'Accepted', alignEnd: true, wideOnly: true, cell: ({ acceptedAtMs }) => <Timestamp at={acceptedAtMs} /> },
];

const REPLY_COLUMN: Column<Operation> = {
  title: 'Reply',
  alignEnd: true,
  cell: ({ id, status, isTooLong }) =>
    isTooLong
      ? 'Too long to keep'
      : status !== null && (
          <ViewButton label="Reply" title={`Reply to ${id}`} description={`Status ${status}`}>
            <Reply id={id} />
          </ViewButton>
        ),
};

export function AsyncCalls() {
  const cursor = useUrlParam('before')[0] || undefined;
  const operations = useQuery(useTRPC().operations.list.queryOptions({ cursor, limit: 10 }));
  const columns = useCanOperate() ? [...COLUMNS, REPLY_COLUMN] : COLUMNS;
  const empty = 'None. A caller sends Prefer: respond-async on a route that has an async policy.';
  return (
    <Section title="Asynchronous calls">
      <Loaded query={operations}>
        {({ items, nextCursor }) => (
          <>
            <Table label="Asynchronous calls" columns={columns} rows={items} rowKey={({ id }) => id} empty={empty} />
            <OlderNewest nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Reply({ id }: { id: string }) {
  const reply = useQuery(useTRPC().operations.reply.queryOptions({ id }, { refetchInterval: false }));
  return <Loaded query={reply}>{(stored) => <StoredText label="Body" {...stored} />}</Loaded>;
}
