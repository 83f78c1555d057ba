import { type ReactNode, useId } from 'react';

interface HeadingProps {
  title: string;
  /** One sentence for someone who has never seen this part. */
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, lead, actions, children }: HeadingProps) {
  return (
    <div className="mx-auto flex w-full max-w-6xl flex-col gap-6 px-4 py-6 md:px-8 md:py-8">
      <title>{`${title} · Ballast`}</title>
      <header className="flex flex-wrap items-start justify-between gap-3">
        <div className="min-w-0">
          <h1 className="wrap-anywhere text-2xl font-semibold tracking-tight">{title}</h1>
          {lead && <div className="mt-1 max-w-3xl text-muted">{lead}</div>}
        </div>
        {actions}
      </header>
      {children}
    </div>
  );
}

export function Section({ title, lead, actions, children }: HeadingProps) {
  const id = useId();
  return (
    <section aria-labelledby={id} className="flex min-w-0 flex-col gap-2.5">
      <div className="flex flex-wrap items-end justify-between gap-2">
        <div>
          <h2 id={id} className="text-[15px] font-semibold">
            {title}
          </h2>
          {lead && <p className="text-[13px] text-muted">{lead}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}
