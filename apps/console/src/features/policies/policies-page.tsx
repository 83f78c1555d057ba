'use client';
import { useQuery } from '@tanstack/react-query';
import { EmptyState } from '../../ui/empty-state.tsx';
import { Page } from '../../ui/page.tsx';
import { SearchBox, useSearch } from '../../ui/search-box.tsx';
import { Loaded } from '../api/loaded.tsx';
import { useTRPC } from '../api/trpc.ts';
import { NewPolicyLink } from './new-policy-link.tsx';
import { PolicyTable } from './policy-table.tsx';
import { describeScope } from './scope.ts';

export function PoliciesPage() {
  const policies = useQuery(useTRPC().policies.list.queryOptions());
  const { matches } = useSearch();
  return (
    <Page
      title="Policies"
      lead="What agents do with calls. A saved change reaches them at once."
      actions={<NewPolicyLink look="primary">New policy</NewPolicyLink>}
    >
      <Loaded query={policies}>
        {(all) =>
          all.length === 0 ? (
            <EmptyState title="No policies yet" commands={['ballast apply -f policies.yaml']}>
              Calls already get latency-aware balancing, safe retries and a breaker. Add a policy to change that.
            </EmptyState>
          ) : (
            <>
              <SearchBox label="Find by name, kind or service" />
              <PolicyTable
                entries={all.filter(({ key, policy }) =>
                  matches(key, 'service' in policy ? describeScope(policy) : ''),
                )}
                empty="No policy matches."
              />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
