import { formatSpan, NO_DATA } from './format.ts';
import { useNow } from './time.tsx';

export function Age({ since }: { since: number | null }) {
  const now = useNow();
  return <span className="whitespace-nowrap">{since === null ? NO_DATA : formatSpan(now - since)}</span>;
}
