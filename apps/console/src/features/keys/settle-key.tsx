import { DialogButton } from '../../ui/dialog-button.tsx';
import { Field, TextField } from '../../ui/field.tsx';
import { type Inputs, type Outputs, useTRPCClient } from '../api/trpc.ts';
import { useReport } from '../api/use-report.ts';
import { ReasonField } from '../overrides/override-fields.tsx';

export type KeyRecord = Outputs['idempotency']['unknown']['items'][number];

export function SettleKey({ record: { id, key, service } }: { record: KeyRecord }) {
  const client = useTRPCClient();
  const report = useReport();
  const settle = (outcome: Inputs['idempotency']['settle']['outcome'], reason: string | undefined) =>
    report(client.idempotency.settle.mutate({ ids: [id], outcome, reason }));
  return (
    <div className="flex justify-end gap-1.5 max-md:flex-col">
      <DialogButton
        label="It ran"
        name={`It ran: ${key}`}
        title={`Settle ${key} as run`}
        description={`${service} did the work. Every repeat of the call gets the reply that you give here.`}
        submitLabel="Settle as run"
        onSubmit={({ status, contentType, body, reason }) =>
          settle({ type: 'ran', status: Number(status), contentType, body }, reason)
        }
      >
        <TextField name="status" label="Status" type="number" min={200} max={599} defaultValue={200} required />
        <TextField name="contentType" label="Content type" defaultValue="application/json" />
        <Field label="Body" help="Optional.">
          {(control) => <textarea {...control} name="body" rows={3} spellCheck={false} />}
        </Field>
        <ReasonField />
      </DialogButton>
      <DialogButton
        label="It did not run"
        name={`It did not run: ${key}`}
        title={`Settle ${key} as not run`}
        description={`The next call with this key runs. If ${service} did do the work, it will then do it twice.`}
        submitLabel="Free the key"
        submitLook="danger"
        onSubmit={({ reason }) => settle({ type: 'not-run' }, reason)}
      >
        <ReasonField />
      </DialogButton>
    </div>
  );
}
