'use client';
import { useQuery } from '@tanstack/react-query';
import { useParams } from 'next/navigation';
import { EmptyState } from '../../ui/empty-state.tsx';
import { Page } from '../../ui/page.tsx';
import { Loaded } from '../api/loaded.tsx';
import { useTRPC } from '../api/trpc.ts';
import { DeadLetterCauses } from './dead-letter-causes.tsx';
import { DeadLetterTable } from './dead-letter-table.tsx';
import { subscriptionsOf } from './subscription.ts';
import { SubscriptionCard } from './subscription-card.tsx';

export function SubscriptionPage() {
  const name = decodeURIComponent(useParams<{ name: string }>().name);
  const query = useQuery(useTRPC().messages.topics.queryOptions());
  return (
    <Page title={name} lead="One subscription, and each of its dead letters.">
      <Loaded query={query}>
        {(data) => {
          const subscription = subscriptionsOf(data).find((each) => each.name === name);
          if (!subscription)
            return <EmptyState title="No such subscription">It has neither a policy nor a backlog.</EmptyState>;
          return (
            <>
              <SubscriptionCard subscription={subscription} />
              <DeadLetterCauses subscription={name} />
              {subscription.dead > 0 && <DeadLetterTable subscription={name} />}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
