'use client';
import { useQuery } from '@tanstack/react-query';
import { EmptyState } from '../../ui/empty-state.tsx';
import { Page } from '../../ui/page.tsx';
import { SearchBox, useSearch } from '../../ui/search-box.tsx';
import { Loaded } from '../api/loaded.tsx';
import { useTRPC } from '../api/trpc.ts';
import { NewPolicyLink } from '../policies/new-policy-link.tsx';
import { SwitchList } from './switch-list.tsx';

const EXAMPLE = `echo '{kind: degrade, name: reviews-off, service: reviews}' | ballast apply -f -`;

export function SwitchesPage() {
  const switches = useQuery(useTRPC().switches.list.queryOptions());
  const { matches } = useSearch();
  return (
    <Page
      title="Switches"
      lead="While a switch is on, callers get its prepared answer and the service is left alone. It works even with the service down."
      actions={
        <NewPolicyLink kind="degrade" look="primary">
          New switch
        </NewPolicyLink>
      }
    >
      <Loaded query={switches}>
        {(all) => {
          if (all.length === 0) {
            return (
              <EmptyState title="No switches yet" commands={[EXAMPLE]}>
                Each degrade policy is a switch. Prepare one before you need it: it does nothing until it is flipped.
              </EmptyState>
            );
          }
          const found = all.filter(({ name, service }) => matches(name, service));
          return (
            <>
              <SearchBox label="Find a switch" />
              {found.length > 0 ? <SwitchList items={found} /> : <p className="text-muted">No switch matches.</p>}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
