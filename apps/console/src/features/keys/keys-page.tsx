'use client';
import { useQuery } from '@tanstack/react-query';
import { Page, Section } from '../../ui/page.tsx';
import { Pager, usePagedSearch } from '../../ui/pager.tsx';
import { SearchBox } from '../../ui/search-box.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Timestamp } from '../../ui/time.tsx';
import { Loaded } from '../api/loaded.tsx';
import { useCanOperate } from '../api/session.ts';
import { useTRPC } from '../api/trpc.ts';
import { NewPolicyLink } from '../policies/new-policy-link.tsx';
import { ServiceLink } from '../services/service-link.tsx';
import { KeyLookup } from './key-lookup.tsx';
import { type KeyRecord, SettleKey } from './settle-key.tsx';

const COLUMNS: Column<KeyRecord>[] = [
  {
    title: 'Key',
    cell: ({ key, origin, service, caller, tenant, method, path }) => (
      <div className="wrap-anywhere">
        <code className="text-xs font-medium">{key}</code>
        <p className="text-[13px] text-muted">
          {method} {path} from {caller} to <ServiceLink name={service} />
          {tenant && ` for ${tenant}`}
          {origin === 'delivery' && ' · a delivery, which the server repeats by itself'}
        </p>
      </div>
    ),
  },
  { title: 'Ran on', wideOnly: true, cell: ({ instance }) => <span className="wrap-anywhere">{instance}</span> },
  { title: 'Started', wideOnly: true, alignEnd: true, cell: ({ startedAt }) => <Timestamp at={startedAt} /> },
];
const SETTLE_COLUMN: Column<KeyRecord> = {
  title: 'Settle',
  alignEnd: true,
  cell: (record) => <SettleKey record={record} />,
};

export function KeysPage() {
  const filter = usePagedSearch();
  const keys = useQuery(useTRPC().idempotency.unknown.queryOptions(filter));
  const columns = useCanOperate() ? [...COLUMNS, SETTLE_COLUMN] : COLUMNS;
  const empty = filter.search ? 'No key matches.' : 'No key has an unknown outcome.';
  return (
    <Page
      title="Idempotency keys"
      lead="On a route with an idempotency policy, a call with a key runs once, and each repeat gets the stored reply."
      actions={
        <NewPolicyLink kind="idempotency" look="primary">
          New policy
        </NewPolicyLink>
      }
    >
      <Section
        title="Unknown outcome"
        lead="The app got the call, but no reply was stored. Repeats are refused until you check the service’s records and settle the key."
        actions={<SearchBox label="Find by key, service or path" />}
      >
        <Loaded query={keys}>
          {({ items, paging }) => (
            <>
              <Table
                label="Keys with an unknown outcome"
                columns={columns}
                rows={items}
                rowKey={({ id }) => id}
                empty={empty}
              />
              <Pager {...paging} />
            </>
          )}
        </Loaded>
      </Section>
      <KeyLookup />
    </Page>
  );
}
