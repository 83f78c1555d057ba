import { clsx } from 'clsx';
import { Notice } from '../../ui/notice.tsx';
import { TONE_CLASS } from '../../ui/tone.ts';
import type { Subscription } from './subscription.ts';

const PARTS = [
  { key: 'delivered', label: 'Delivered', tone: 'good' },
  { key: 'pending', label: 'Pending', tone: 'warn' },
  { key: 'dead', label: 'Dead', tone: 'bad' },
  { key: 'discarded', label: 'Discarded', tone: 'muted' },
] as const;

/** Written as a sum, in exact figures, so that anybody can check that no message has gone missing. */
export function MessageSum({ subscription }: { subscription: Subscription }) {
  const { published, addsUp } = subscription;
  return (
    <div className="flex flex-col gap-2">
      <dl className="flex flex-wrap gap-y-2">
        <div>
          <dt className="text-xs text-muted">Published</dt>
          <dd className="text-lg font-semibold">{published.toLocaleString('en')}</dd>
        </div>
        {PARTS.map(({ key, label, tone }, index) => (
          <div key={key} className={clsx('relative pl-4 sm:pl-12', TONE_CLASS[tone])}>
            <dt className="text-xs text-muted">{label}</dt>
            <dd className={clsx('text-lg font-semibold', subscription[key] > 0 ? 'text-(--tone)' : 'text-muted')}>
              <span className="absolute left-0 w-4 text-center font-normal text-muted sm:w-12">
                {index > 0 ? '+' : addsUp ? '=' : '≠'}
              </span>
              {subscription[key].toLocaleString('en')}
            </dd>
          </div>
        ))}
      </dl>
      <div aria-hidden className="flex h-1.5 gap-px overflow-hidden rounded-full bg-sunken">
        {PARTS.filter(({ key }) => subscription[key] > 0).map(({ key, tone }) => (
          <span
            key={key}
            style={{ flexGrow: subscription[key] }}
            className={clsx('min-w-1 bg-(--tone)', TONE_CLASS[tone])}
          />
        ))}
      </div>
      {!addsUp && (
        <Notice tone="bad">
          These do not add up. Messages were added to or removed from the database by other means.
        </Notice>
      )}
    </div>
  );
}
