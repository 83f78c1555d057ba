'use client';
import { useQuery } from '@tanstack/react-query';
import { EmptyState } from '../../ui/empty-state.tsx';
import { Page, Section } from '../../ui/page.tsx';
import { SearchBox, useSearch } from '../../ui/search-box.tsx';
import { useSteadyOrder } from '../../ui/use-steady-order.ts';
import { Loaded } from '../api/loaded.tsx';
import { type BreakerCard as Card, useTRPC } from '../api/trpc.ts';
import { EventList } from '../events/event-list.tsx';
import { usePeriod } from '../traffic/period.tsx';
import { BreakerCard } from './breaker-card.tsx';

const MAX_CARDS = 60;

export function BreakersPage() {
  const { windowMs, picker } = usePeriod('1m');
  const breakers = useQuery(useTRPC().breakers.list.queryOptions({ windowMs }));
  return (
    <Page
      title="Breakers"
      lead="Each calling agent stops calling a service that keeps failing. Open means blocked."
      actions={picker}
    >
      <Loaded query={breakers}>
        {(cards) =>
          cards.length > 0 ? (
            <Cards cards={cards} />
          ) : (
            <EmptyState title="No calls in this period" commands={['curl -H "Host: SERVICE" http://127.0.0.1:7401/']}>
              A breaker appears for each service that is called. Make a call through an agent’s outbound port.
            </EmptyState>
          )
        }
      </Loaded>
      <Section title="Transitions">
        <EventList type="breaker" limit={30} empty="No breaker has changed state." />
      </Section>
    </Page>
  );
}

function Cards({ cards }: { cards: Card[] }) {
  const { matches } = useSearch();
  const { ordered, holdProps } = useSteadyOrder(cards.filter(({ key }) => matches(key)));
  return (
    <>
      <SearchBox label="Find a breaker" />
      <div {...holdProps} className="grid grid-cols-[repeat(auto-fill,minmax(min(20rem,100%),1fr))] items-start gap-4">
        {ordered.slice(0, MAX_CARDS).map((card) => (
          <BreakerCard key={card.key} card={card} />
        ))}
      </div>
      {ordered.length === 0 && <p className="text-muted">No breaker matches.</p>}
      {ordered.length > MAX_CARDS && (
        <p className="text-muted">
          These are the worst {MAX_CARDS} of {ordered.length}. Search to find the others.
        </p>
      )}
    </>
  );
}
