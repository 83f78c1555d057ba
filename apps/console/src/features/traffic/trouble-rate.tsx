import { clsx } from 'clsx';
import { formatRate } from '../../ui/format.ts';
import { TONE_CLASS } from '../../ui/tone.ts';

/** A rate of refusals or failures, which stands out only when it is above zero. */
export function TroubleRate({ rate, tone }: { rate: number; tone: 'refused' | 'bad' }) {
  const look = rate > 0 ? clsx(TONE_CLASS[tone], 'font-semibold text-(--tone)') : 'text-muted';
  return <span className={look}>{formatRate(rate)}</span>;
}
