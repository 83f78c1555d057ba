import { useEffect, useState } from 'react';
import { formatSpan } from './format.ts';

export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

/** Local time, with the date unless it is today's. */
export function Timestamp({ at }: { at: number }) {
  const date = new Date(at);
  const [today] = useState(() => new Date().toDateString());
  const isToday = date.toDateString() === today;
  const style = { timeStyle: 'medium', dateStyle: isToday ? undefined : 'medium', hourCycle: 'h23' } as const;
  return (
    <time dateTime={date.toISOString()} title={date.toString()} className="whitespace-nowrap">
      {date.toLocaleString(undefined, style)}
    </time>
  );
}

export function TimeLeft({ until }: { until: number | undefined }) {
  const now = useNow();
  return <span className="whitespace-nowrap">{until ? `${formatSpan(until - now)} left` : 'until cleared'}</span>;
}
