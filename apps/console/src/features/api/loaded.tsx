import { type ReactNode, useState } from 'react';
import { Notice } from '../../ui/notice.tsx';
import { errorData } from './trpc.ts';

interface Props<Data> {
  query: { data: Data | undefined; error: { message: string } | null; isFetching: boolean };
  children: (data: Data) => ReactNode;
}

/** Shows a query's last answer. If the server is away the shell says so; any other failure is shown here. */
export function Loaded<Data>({ query, children }: Props<Data>) {
  // A query with no data forgets its error at each poll, which would make the message blink.
  const [error, setError] = useState(query.error);
  if (!query.isFetching && query.error !== error) setError(query.error);

  if (query.data === undefined) {
    return error ? <Notice tone="bad">{error.message}</Notice> : <p className="p-4 text-muted">Loading…</p>;
  }
  return (
    <>
      {error && errorData(error) && <Notice tone="bad">{error.message} What follows is out of date.</Notice>}
      {children(query.data)}
    </>
  );
}
