import { DialogButton } from '../../ui/dialog-button.tsx';
import { TextField } from '../../ui/field.tsx';
import { useTRPCClient } from '../api/trpc.ts';
import { useReport } from '../api/use-report.ts';
import { ReasonField } from '../overrides/override-fields.tsx';

interface Props {
  selection: { subscription: string; cause?: string; messageIds?: string[] };
  /** Completes "Replay …". */
  what: string;
}

export function DeadLetterActions({ selection, what }: Props) {
  const client = useTRPCClient();
  const report = useReport();
  const isBulk = !selection.messageIds;
  return (
    <>
      <DialogButton
        label={isBulk ? 'Replay all' : 'Replay'}
        name={`Replay ${isBulk ? 'all ' : ''}${what}`}
        title={`Replay ${what}?`}
        description="A replayed message gets its attempts back and keeps its idempotency key. Repair the subscriber first."
        submitLabel="Replay"
        onSubmit={({ rate, reason }) =>
          report(client.messages.replay.mutate({ ...selection, rate: rate?.trim(), reason }))
        }
      >
        {isBulk && (
          <TextField
            name="rate"
            label="At most"
            defaultValue="100/s"
            required
            help="Such as 10/s or 600/min, so that the subscriber is not swamped."
          />
        )}
        <ReasonField />
      </DialogButton>
      <DialogButton
        label={isBulk ? 'Discard all' : 'Discard'}
        name={`Discard ${isBulk ? 'all ' : ''}${what}`}
        look="quiet"
        title={`Discard ${what}?`}
        description="A discarded message is never delivered, and later ones with its ordering key go ahead. This cannot be undone."
        submitLabel="Discard"
        submitLook="danger"
        onSubmit={({ reason }) => report(client.messages.discard.mutate({ ...selection, reason }))}
      >
        <ReasonField />
      </DialogButton>
    </>
  );
}
