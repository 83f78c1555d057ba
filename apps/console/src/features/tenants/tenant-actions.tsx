import { TRICKLE_RATE } from '@ballast/shared/protocol/overrides';
import { Button } from '../../ui/button.tsx';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { TextField } from '../../ui/field.tsx';
import type { FormValues } from '../../ui/form-dialog.tsx';
import { useCanOperate } from '../api/session.ts';
import type { Outputs } from '../api/trpc.ts';
import { ExpiryField, ReasonField, spanMs } from '../overrides/override-fields.tsx';
import { useOverrides } from '../overrides/use-overrides.ts';
import { ThrottleRate } from './throttle-rate.tsx';

export function TenantActions({ tenant, override }: Pick<Outputs['tenants']['get'], 'tenant' | 'override'>) {
  const { change, changeAtOnce } = useOverrides();
  if (!useCanOperate()) return null;

  const hold = (state: 'throttled' | 'quarantined') => (values: FormValues) =>
    change({
      set: { type: 'tenant', tenant, state, rate: values.rate?.trim() ?? '' },
      forMs: spanMs(values.for),
      reason: values.reason,
    });
  return (
    <div className="flex justify-end gap-1.5 max-md:flex-col">
      {override && (
        <Button look="primary" aria-label={`Release ${tenant}`} onClick={() => changeAtOnce({ clear: override })}>
          Release
        </Button>
      )}
      <DialogButton
        label="Throttle"
        name={`Throttle ${tenant}`}
        title={`Throttle ${tenant}`}
        description="Holds this tenant to a rate at each service. Its calls over that get 429. Nobody else is affected."
        submitLabel="Throttle"
        onSubmit={hold('throttled')}
      >
        <ThrottleRate tenant={tenant} initial={override?.state === 'throttled' ? override.rate : '10/s'} />
        <ExpiryField />
        <ReasonField />
      </DialogButton>
      {override?.state !== 'quarantined' && (
        <DialogButton
          label="Quarantine"
          look="quiet"
          name={`Quarantine ${tenant}`}
          title={`Quarantine ${tenant}`}
          description="Sends this tenant to the instances started with --pool quarantine. At a service with none, it gets only a trickle."
          submitLabel="Quarantine"
          submitLook="danger"
          onSubmit={hold('quarantined')}
        >
          <TextField
            name="rate"
            label="Trickle"
            defaultValue={TRICKLE_RATE}
            help="At each service with no such pool."
          />
          <ExpiryField />
          <ReasonField />
        </DialogButton>
      )}
    </div>
  );
}
