import type { ReactNode } from 'react';
import { Copyable } from './copyable.tsx';

interface Props {
  title: string;
  children?: ReactNode;
  /** What to run next. */
  commands?: string[];
  action?: ReactNode;
}

export function EmptyState({ title, children, commands, action }: Props) {
  return (
    <div className="flex flex-col items-center gap-2 rounded-lg border border-dashed border-rule/60 px-4 py-10 text-center">
      <p className="text-base font-semibold">{title}</p>
      {children && <p className="max-w-lg text-muted">{children}</p>}
      {commands && (
        <div className="mt-2 flex max-w-full flex-col gap-1.5">
          {commands.map((command) => (
            <Copyable key={command} text={command} />
          ))}
        </div>
      )}
      {action && <div className="mt-2">{action}</div>}
    </div>
  );
}
