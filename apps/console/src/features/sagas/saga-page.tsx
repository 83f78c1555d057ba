'use client';
import { plural } from '@ballast/shared/wording';
import { useQuery } from '@tanstack/react-query';
import { useParams } from 'next/navigation';
import { Notice } from '../../ui/notice.tsx';
import { Page, Section } from '../../ui/page.tsx';
import { StoredText } from '../../ui/stored-text.tsx';
import { Timestamp } from '../../ui/time.tsx';
import { Loaded } from '../api/loaded.tsx';
import { useCanOperate } from '../api/session.ts';
import { useTRPC } from '../api/trpc.ts';
import { ServiceLink } from '../services/service-link.tsx';
import { SagaActions } from './saga-actions.tsx';
import { type SagaDetail, StateBadge } from './saga-states.tsx';
import { SagaSteps } from './saga-steps.tsx';
import { SagaTimeline } from './saga-timeline.tsx';

export function SagaPage() {
  const id = decodeURIComponent(useParams<{ id: string }>().id);
  const query = useQuery(useTRPC().sagas.get.queryOptions({ id }));
  const saga = query.data;
  const canOperate = useCanOperate();
  return (
    <Page
      title={`${saga?.name ?? 'Saga'} ${id}`}
      lead={saga && <Origin saga={saga} />}
      actions={saga && canOperate && <SagaActions saga={saga} />}
    >
      <Loaded query={query}>
        {({ state, reason, steps, timeline, input }) => (
          <>
            {reason && <Notice tone={state === 'stuck' ? 'bad' : 'warn'}>{reason}</Notice>}
            <div className="grid items-start gap-6 lg:grid-cols-2">
              <div className="flex min-w-0 flex-col gap-6">
                <Section title="Steps">
                  <SagaSteps steps={steps} />
                </Section>
                <Section title="Input">
                  {input === undefined ? (
                    <p className="text-muted">Only operators see the input and the steps’ results.</p>
                  ) : (
                    <StoredText label="Input as JSON" text={input} />
                  )}
                </Section>
              </div>
              <Section title="Timeline">
                <SagaTimeline timeline={timeline} />
              </Section>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Origin({ saga: { state, caller, tenant, key, startedAt, round } }: { saga: SagaDetail }) {
  return (
    <p className="wrap-anywhere">
      <StateBadge state={state} /> Started by <ServiceLink name={caller} />
      {tenant && ` for ${tenant}`} at <Timestamp at={startedAt} />
      {key && ` · key ${key}`}
      {round > 0 && ` · ${plural(round, 'amendment')}`}
    </p>
  );
}
