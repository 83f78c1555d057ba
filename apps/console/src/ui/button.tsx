import { clsx } from 'clsx';
import type { ComponentProps } from 'react';

const LOOKS = {
  primary: 'border-accent bg-accent text-on-accent hover:opacity-90',
  plain: 'border-rule/60 bg-card text-ink hover:bg-sunken',
  danger: 'border-bad/50 bg-card text-bad hover:bg-sunken',
  quiet: 'border-transparent text-muted hover:bg-sunken hover:text-ink',
};

export type Look = keyof typeof LOOKS;

/** Also for links that look like buttons. */
export function buttonClass(look: Look = 'plain'): string {
  return clsx(
    'inline-flex min-h-8 shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md border px-2.5',
    'text-[13px] font-medium transition-colors disabled:opacity-50 max-md:min-h-10 [&>svg]:size-4',
    LOOKS[look],
  );
}

export function Button({ look, className, ...props }: ComponentProps<'button'> & { look?: Look }) {
  return <button type="button" className={clsx(buttonClass(look), className)} {...props} />;
}
