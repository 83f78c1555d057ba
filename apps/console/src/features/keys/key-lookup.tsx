import { plural } from '@ballast/shared/wording';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { TextField } from '../../ui/field.tsx';
import { type FormValues, readForm } from '../../ui/form-dialog.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Section } from '../../ui/page.tsx';
import { StoredText } from '../../ui/stored-text.tsx';
import { Timestamp } from '../../ui/time.tsx';
import { Loaded } from '../api/loaded.tsx';
import { useCanOperate } from '../api/session.ts';
import { useTRPC, useTRPCClient } from '../api/trpc.ts';
import type { KeyRecord } from './settle-key.tsx';

export function KeyLookup() {
  const client = useTRPCClient();
  const lookup = useMutation({
    mutationFn: ({ service = '', caller = '', tenant, key = '' }: FormValues) =>
      client.idempotency.find.query({ service: service.trim(), caller: caller.trim(), tenant: tenant?.trim(), key }),
  });
  return (
    <Section
      title="Look up a key"
      lead="A key belongs to one service, caller and tenant. Calls from outside have the caller ingress."
    >
      <form
        className="card grid items-end gap-3 p-3 md:grid-cols-[1fr_1fr_1fr_2fr_auto]"
        onSubmit={(event) => {
          event.preventDefault();
          lookup.mutate(readForm(event.currentTarget));
        }}
      >
        <TextField name="service" label="Service" required />
        <TextField name="caller" label="Caller" required />
        <TextField name="tenant" label="Tenant" placeholder="none" />
        <TextField name="key" label="Key" required />
        <Button type="submit" className="min-h-9">
          Look up
        </Button>
      </form>
      {lookup.error && <Notice tone="bad">{lookup.error.message}</Notice>}
      <div role="status">
        {lookup.data === null && (
          <Notice tone="muted">No such key is stored. It was never used, was freed or has expired.</Notice>
        )}
        {lookup.data && <Found key={lookup.data.id} record={lookup.data} />}
      </div>
    </Section>
  );
}

function Found({ record: { id, state, status, method, path, instance, runs, startedAt } }: { record: KeyRecord }) {
  const canOperate = useCanOperate();
  return (
    <div className="card flex flex-col gap-2 p-3">
      <p className="wrap-anywhere">
        <Badge tone={state === 'completed' ? 'good' : 'warn'}>{state}</Badge> {method} {path}
        {status && ` answered ${status}`} · {plural(runs, 'run')}, last on {instance} at <Timestamp at={startedAt} />
      </p>
      {canOperate && state === 'completed' && <StoredReply id={id} />}
    </div>
  );
}

function StoredReply({ id }: { id: string }) {
  const query = useQuery(useTRPC().idempotency.reply.queryOptions({ id }, { refetchInterval: false }));
  return (
    <Loaded query={query}>
      {(reply) =>
        reply ? (
          <>
            <StoredText
              label="Headers"
              text={reply.headers.map(({ name, value = '(hidden)' }) => `${name}: ${value}`).join('\n')}
            />
            <StoredText label="Body" text={reply.body} encoding={reply.encoding} />
          </>
        ) : (
          <p className="text-muted">Its reply was not kept.</p>
        )
      }
    </Loaded>
  );
}
