import { DialogButton } from '../../ui/dialog-button.tsx';
import { Field } from '../../ui/field.tsx';
import { useTRPCClient } from '../api/trpc.ts';
import { useReport } from '../api/use-report.ts';
import { ReasonField } from '../overrides/override-fields.tsx';
import type { SagaDetail } from './saga-states.tsx';

const COMMANDS = [
  {
    type: 'retry',
    label: 'Retry',
    description:
      'A stuck step gets its attempts back, and one that is backing off is tried now, with the same idempotency key.',
  },
  {
    type: 'resolve',
    label: 'Resolve',
    description:
      'Do this once you have done the stuck step’s work by hand. The service is not called, and the saga goes on.',
  },
  {
    type: 'cancel',
    label: 'Cancel saga',
    description: 'It stops, and each step that ran or may have run is compensated.',
  },
  {
    type: 'compensate',
    label: 'Compensate',
    description: 'Every step has run. Each that has a compensation is undone, even if it was confirmed.',
  },
] as const;

export function SagaActions({ saga: { id, name, state, can, input } }: { saga: SagaDetail }) {
  const client = useTRPCClient();
  const report = useReport();
  // Before the last step, to compensate is to cancel, which is refused if the saga finishes meanwhile.
  const offered = COMMANDS.filter(({ type }) => can[type] && !(type === 'compensate' && can.cancel));
  return (
    <div className="flex flex-wrap gap-2">
      {offered.map(({ type, label, description }) => (
        <DialogButton
          key={type}
          label={label}
          look={type === 'retry' && state === 'stuck' ? 'primary' : 'plain'}
          title={`${label}: ${name} ${id}`}
          description={description}
          submitLabel={label}
          submitLook={type === 'retry' ? 'primary' : 'danger'}
          onSubmit={({ reason }) => report(client.sagas[type].mutate({ id, reason }))}
        >
          <ReasonField />
        </DialogButton>
      ))}
      {can.amend && (
        <DialogButton
          label="Amend"
          title={`Amend: ${name} ${id}`}
          description="The steps that ran are compensated. Then it runs again from the start, with this input."
          submitLabel="Amend"
          onSubmit={({ input = '', reason }) => report(client.sagas.amend.mutate({ id, input, reason }))}
        >
          <Field label="Input" help="JSON.">
            {(control) => (
              <textarea
                {...control}
                name="input"
                rows={6}
                required
                spellCheck={false}
                defaultValue={input}
                className="control font-mono text-xs"
              />
            )}
          </Field>
          <ReasonField />
        </DialogButton>
      )}
    </div>
  );
}
