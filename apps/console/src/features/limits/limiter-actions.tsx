import { Button } from '../../ui/button.tsx';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { TextField } from '../../ui/field.tsx';
import { useCanOperate } from '../api/session.ts';
import { ExpiryField, ReasonField, spanMs } from '../overrides/override-fields.tsx';
import { useOverrides } from '../overrides/use-overrides.ts';
import type { Limiter } from './limiter.ts';

export function LimiterActions({ limiter }: { limiter: Limiter }) {
  const { kind, name, rate, concurrency, override } = limiter;
  const { change, changeAtOnce } = useOverrides();
  if (!useCanOperate() || (limiter.mode === 'off' && !override)) return null;

  const label = kind === 'throttle' ? 'Release' : 'Reset';
  const clear = override && (
    <Button look="primary" aria-label={`${label} ${name}`} onClick={() => changeAtOnce({ clear: override })}>
      {label}
    </Button>
  );
  if (kind === 'throttle') return clear;

  const target = { type: 'limit', kind, name } as const;
  const changed = override?.type === 'limit' ? override : undefined;
  const numberIn = (text = '') => (rate ? { rate: text.trim() } : { concurrency: Number(text) });
  const effect = kind === 'adaptive-limit' ? 'Fixes the limit, which stops adapting' : 'Replaces the policy’s number';
  return (
    <div className="flex justify-end gap-1.5 max-md:flex-col">
      {clear}
      <DialogButton
        label="Change"
        name={`Change ${name}`}
        title={`Change the number of ${name}`}
        description={`${effect} until this expires or is reset. The policy itself stays as it is.`}
        submitLabel="Change"
        onSubmit={({ number, for: span, reason }) =>
          change({ set: { ...target, state: 'changed', ...numberIn(number) }, forMs: spanMs(span), reason })
        }
      >
        {rate ? (
          <TextField name="number" label="Rate" defaultValue={changed?.rate ?? rate} help="Such as 100/s or 600/min." />
        ) : (
          <TextField
            name="number"
            label="Concurrency"
            inputMode="numeric"
            defaultValue={changed?.concurrency ?? concurrency}
            help="Calls at once, on each instance."
          />
        )}
        <ExpiryField />
        <ReasonField />
      </DialogButton>
      {override?.state !== 'off' && (
        <Button
          look="quiet"
          aria-label={`Switch off ${name}`}
          onClick={() => changeAtOnce({ set: { ...target, state: 'off' } })}
        >
          Switch off
        </Button>
      )}
    </div>
  );
}
