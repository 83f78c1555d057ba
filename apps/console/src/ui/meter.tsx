import { clsx } from 'clsx';
import { TONE_CLASS, type Tone } from './tone.ts';

/** A share as a figure and a bar. The figure may pass 100%, where the bar stops. */
export function Meter({ share, tone }: { share: number; tone: Tone }) {
  return (
    <span className={clsx('inline-flex items-center gap-2', TONE_CLASS[tone])}>
      <span className="min-w-9 text-right">{Math.round(share * 100)}%</span>
      <span aria-hidden className="h-1.5 w-16 overflow-hidden rounded-full bg-sunken max-md:hidden">
        <span className="block h-full bg-(--tone)" style={{ width: `${Math.min(1, share) * 100}%` }} />
      </span>
    </span>
  );
}
