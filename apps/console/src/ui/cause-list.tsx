import type { ReactNode } from 'react';
import { useSteadyOrder } from './use-steady-order.ts';

export interface Cause {
  key: string;
  count: number;
  title: ReactNode;
  detail: ReactNode;
  actions: ReactNode;
}

/** Failed work, one line for each cause, with what an operator can do about it. */
export function CauseList({ causes }: { causes: Cause[] }) {
  const { ordered, holdProps } = useSteadyOrder(causes);
  return (
    <ul className="card divide-y" {...holdProps}>
      {ordered.map(({ key, count, title, detail, actions }) => (
        <li key={key} className="flex flex-wrap items-center gap-3 p-3">
          <span className="tinted tone-bad min-w-11 rounded-md px-2 py-1.5 text-center text-base font-semibold">
            {count.toLocaleString('en')}
          </span>
          <div className="wrap-anywhere min-w-0 grow basis-48">
            <p>{title}</p>
            <p className="text-[13px] text-muted">{detail}</p>
          </div>
          <div className="flex gap-1.5 empty:hidden">{actions}</div>
        </li>
      ))}
    </ul>
  );
}
