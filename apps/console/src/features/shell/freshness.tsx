import { useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { CloudOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Timestamp, useNow } from '../../ui/time.tsx';
import { errorData, useTRPC } from '../api/trpc.ts';

/** A server that hangs gives no error for a long time, so silence counts too. */
const STALE_AFTER_MS = 6000;

/** With the server away, says so and drains the page of colour: old data must not look healthy. */
export function Freshness({ children }: { children: ReactNode }) {
  const { dataUpdatedAt, errorUpdatedAt, error } = useQuery(useTRPC().overrides.list.queryOptions());
  const now = useNow();
  const isStale = errorUpdatedAt > dataUpdatedAt || (dataUpdatedAt > 0 && now - dataUpdatedAt > STALE_AFTER_MS);
  const cause = errorData(error) ? error?.message : 'The server does not answer. Agents keep their policies.';
  return (
    <>
      {isStale && (
        <div role="alert" className="tinted tone-bad sticky top-0 z-20 flex gap-2 border-b px-4 py-2.5">
          <CloudOff className="mt-0.5 size-4 shrink-0" />
          <p>
            <strong className="font-semibold">This data is stale.</strong> {cause} Reconnecting…{' '}
            {dataUpdatedAt > 0 && (
              <>
                Last updated at <Timestamp at={dataUpdatedAt} />.
              </>
            )}
          </p>
        </div>
      )}
      <div className={clsx('flex min-h-0 grow flex-col', isStale && 'grayscale **:animate-none!')}>{children}</div>
    </>
  );
}
