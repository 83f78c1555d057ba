import { plural } from '@ballast/shared/wording';
import { useQuery } from '@tanstack/react-query';
import Link from 'next/link';
import { type Cause, CauseList } from '../../ui/cause-list.tsx';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { Section } from '../../ui/page.tsx';
import { Timestamp } from '../../ui/time.tsx';
import { Loaded } from '../api/loaded.tsx';
import { useCanOperate } from '../api/session.ts';
import { errorData, useTRPC, useTRPCClient } from '../api/trpc.ts';
import { useReport } from '../api/use-report.ts';
import { ReasonField } from '../overrides/override-fields.tsx';
import type { Saga } from './saga-states.tsx';

const MAX_GROUPED = 200;

export function StuckSagas({ count }: { count: number }) {
  const stuck = useQuery(useTRPC().sagas.list.queryOptions({ state: 'stuck', limit: MAX_GROUPED }));
  const canOperate = useCanOperate();

  function causesOf(all: Saga[]): Cause[] {
    const keyOf = ({ name, reason }: Saga) => `${name} ${reason}`;
    return [...new Map(all.map((saga) => [keyOf(saga), saga]))].map(([key, { name, reason }]) => {
      const sagas = all.filter((saga) => keyOf(saga) === key);
      return {
        key,
        count: sagas.length,
        title: (
          <Link href={{ pathname: '/sagas', query: { name, state: 'stuck' } }} scroll={false} className="link">
            {reason}
          </Link>
        ),
        detail: (
          <>
            {name} · since <Timestamp at={Math.min(...sagas.map(({ changedAt }) => changedAt))} />
          </>
        ),
        actions: canOperate && <RetryAll sagas={sagas} />,
      };
    });
  }

  const part = count > MAX_GROUPED ? ` These are the newest ${MAX_GROUPED} of ${count}.` : '';
  return (
    <Section
      title="Stuck, by cause"
      lead={`These can neither finish nor undo themselves. Repair the service, then retry.${part}`}
    >
      <Loaded query={stuck}>{({ items }) => <CauseList causes={causesOf(items)} />}</Loaded>
    </Section>
  );
}

function RetryAll({ sagas }: { sagas: Saga[] }) {
  const client = useTRPCClient();
  const report = useReport();

  /** One at a time, so that a service that has just come back is not swamped. */
  async function retryEach(reason: string | undefined) {
    let count = 0;
    for (const { id } of sagas) {
      try {
        await client.sagas.retry.mutate({ id, reason });
        count++;
      } catch (error) {
        const isClearedAlready = errorData(error)?.code === 'CONFLICT';
        if (!isClearedAlready) throw error;
      }
    }
    return { summary: `Retried ${plural(count, 'saga')}` };
  }

  return (
    <DialogButton
      label="Retry all"
      title={`Retry ${plural(sagas.length, 'stuck saga')}?`}
      description="Each stuck step gets its attempts back, and is sent with the same idempotency key."
      submitLabel="Retry"
      onSubmit={({ reason }) => report(retryEach(reason))}
    >
      <ReasonField />
    </DialogButton>
  );
}
