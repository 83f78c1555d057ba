import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { TONE_CLASS, type Tone } from './tone.ts';

/** A remark in the flow of a page. A bad one is read out at once. */
export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <div
      role={tone === 'bad' ? 'alert' : undefined}
      className={clsx('tinted wrap-anywhere rounded-md px-3 py-2 text-[13px]', TONE_CLASS[tone])}
    >
      {children}
    </div>
  );
}
