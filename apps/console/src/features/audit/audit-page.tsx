'use client';
import { useQuery } from '@tanstack/react-query';
import { EmptyState } from '../../ui/empty-state.tsx';
import { OlderNewest } from '../../ui/older-newest.tsx';
import { Page } from '../../ui/page.tsx';
import { SearchBox, useSearch } from '../../ui/search-box.tsx';
import { useUrlParam } from '../../ui/use-url-param.ts';
import { Loaded } from '../api/loaded.tsx';
import { useTRPC } from '../api/trpc.ts';
import { AuditEntry } from './audit-entry.tsx';

export function AuditPage() {
  const { search } = useSearch();
  const [before, setBefore] = useUrlParam('before');
  const entries = useQuery(useTRPC().audit.list.queryOptions({ search, cursor: Number(before) || undefined }));
  return (
    <Page title="Audit log" lead="Every change, with who made it and why. Open an entry to see before and after.">
      <div onChange={() => setBefore('')}>
        <SearchBox label="Find by change, person or reason" />
      </div>
      <Loaded query={entries}>
        {({ items, nextCursor }) => (
          <>
            {items.length === 0 ? (
              <EmptyState title={search ? 'No entry matches' : 'No changes yet'} />
            ) : (
              <ol className="card divide-y">
                {items.map((entry) => (
                  <AuditEntry key={entry.id} entry={entry} />
                ))}
              </ol>
            )}
            <OlderNewest nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
