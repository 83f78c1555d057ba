import { RotateCcw } from 'lucide-react';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { SelectField } from '../../ui/field.tsx';
import { useCanOperate } from '../api/session.ts';
import type { BreakerCard } from '../api/trpc.ts';
import { ExpiryField, ReasonField, SpanField, spanMs } from '../overrides/override-fields.tsx';
import { useOverrides } from '../overrides/use-overrides.ts';

const FORCINGS = [
  {
    state: 'open',
    label: 'Force open',
    description: 'Blocks every call, however well the service is. Callers get an error, or the policy’s fallback.',
  },
  {
    state: 'closed',
    label: 'Force closed',
    description:
      'Switches the protection off: calls go through however badly the service fails. After a repair, use Reset instead.',
  },
] as const;

export function BreakerActions({ card }: { card: BreakerCard }) {
  const { service, partition, callers } = card;
  const { change } = useOverrides();
  if (!useCanOperate()) return null;

  const subject = partition ? `${service}, partition ${partition}` : service;
  const all = callers.length > 0 ? `All callers (${callers.join(', ')})` : 'All callers';
  const callerField = (
    <SelectField
      name="caller"
      label="Calls from"
      options={[['', all], ...callers.map((each) => [each, each] as const)]}
    />
  );

  return (
    <div className="flex flex-wrap gap-1.5">
      <DialogButton
        label={
          <>
            <RotateCcw /> Reset
          </>
        }
        look={card.state === 'closed' ? 'plain' : 'primary'}
        title={`Reset the breaker for ${subject}`}
        description="Lets calls through again and drops any forced state. The protection stays on: if calls fail, it opens again."
        submitLabel="Reset"
        onSubmit={({ caller, ramp, reason }) =>
          change({ reset: { service, partition, caller, rampMs: spanMs(ramp) }, reason })
        }
      >
        {callerField}
        <SpanField
          name="ramp"
          label="Ramp up over"
          placeholder="all at once"
          help="Brings the traffic back gradually, so that it does not swamp the service."
          presets={['30s', '2m']}
        />
        <ReasonField />
      </DialogButton>
      <span className="grow" />
      {FORCINGS.map(({ state, label, description }) => (
        <DialogButton
          key={state}
          label={label}
          look="quiet"
          title={`${label}: ${subject}`}
          description={description}
          submitLabel={label}
          submitLook="danger"
          onSubmit={({ caller, for: span, reason }) =>
            change({ set: { type: 'breaker', service, partition, caller, state }, forMs: spanMs(span), reason })
          }
        >
          {callerField}
          <ExpiryField />
          <ReasonField />
        </DialogButton>
      ))}
    </div>
  );
}
