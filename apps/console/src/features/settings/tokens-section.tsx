import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Badge } from '../../ui/badge.tsx';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { TextField } from '../../ui/field.tsx';
import { Section } from '../../ui/page.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Timestamp } from '../../ui/time.tsx';
import { Loaded } from '../api/loaded.tsx';
import { type Inputs, type Outputs, useTRPC, useTRPCClient } from '../api/trpc.ts';
import { ReasonField } from '../overrides/override-fields.tsx';
import { asRole, RoleField } from './role-field.tsx';
import { type Secret, SecretDialog } from './secret-dialog.tsx';

type Token = Outputs['tokens']['list'][number];

const grantOf = ({ agent, role }: Token) => (agent ? `Agent of ${agent}` : `API, as ${role}`);

const namesIn = (text = '') => text.split(/[\s,]+/).filter(Boolean);

function Grant({ token }: { token: Token }) {
  const { topics, sagas } = token;
  return (
    <>
      <span className="font-medium">{grantOf(token)}</span>
      {topics && sagas && (
        <p className="wrap-anywhere text-xs text-muted">
          Topics: {topics.join(', ') || 'none'} · Sagas: {sagas.join(', ') || 'none'}
        </p>
      )}
    </>
  );
}

const COLUMNS: Column<Token>[] = [
  { title: 'Token', cell: (token) => <Grant token={token} /> },
  { title: 'Label', cell: ({ label }) => label },
  {
    title: 'Created',
    wideOnly: true,
    cell: ({ createdAt, createdBy }) => (
      <>
        <Timestamp at={createdAt} /> <span className="text-muted">by {createdBy}</span>
      </>
    ),
  },
  {
    title: 'Action',
    alignEnd: true,
    cell: (token) => (token.revokedAt ? <Badge tone="muted">Revoked</Badge> : <RevokeButton token={token} />),
  },
];

export function TokensSection() {
  const tokens = useQuery(useTRPC().tokens.list.queryOptions(undefined, { refetchInterval: 5000 }));
  const client = useTRPCClient();
  const [secret, setSecret] = useState<Secret>();

  async function create(input: Inputs['tokens']['create']) {
    const { token } = await client.tokens.create.mutate(input);
    setSecret({ title: 'Your new token', advice: 'Pass it as BALLAST_TOKEN.', text: token });
  }

  const labelField = <TextField name="label" label="Label" help="Optional: where it is used." maxLength={100} />;
  const actions = (
    <div className="flex gap-2">
      <DialogButton
        label="New agent token"
        title="New agent token"
        description="It speaks for one service only. All of that service’s agents can share it."
        submitLabel="Create token"
        onSubmit={({ agent, topics, sagas, label }) =>
          create({ agent: agent?.trim(), topics: namesIn(topics), sagas: namesIn(sagas), label })
        }
      >
        <TextField name="agent" label="Service" required />
        <TextField name="topics" label="Topics" help="Optional, with commas between. Where it may publish." />
        <TextField
          name="sagas"
          label="Sagas"
          help="Optional. Name any topic or saga, and it may use only those that you name."
        />
        {labelField}
      </DialogButton>
      <DialogButton
        label="New API token"
        title="New API token"
        description="For the command line and for automation."
        submitLabel="Create token"
        onSubmit={({ role, label }) => create({ role: asRole(role), label })}
      >
        <RoleField />
        {labelField}
      </DialogButton>
    </div>
  );
  return (
    <Section title="Tokens" actions={actions}>
      <Loaded query={tokens}>
        {(rows) => <Table label="Tokens" columns={COLUMNS} rows={rows} rowKey={({ id }) => id} />}
      </Loaded>
      {secret && <SecretDialog secret={secret} onClose={() => setSecret(undefined)} />}
    </Section>
  );
}

function RevokeButton({ token }: { token: Token }) {
  const client = useTRPCClient();
  return (
    <DialogButton
      label="Revoke"
      name={`Revoke ${token.label ?? grantOf(token)}`}
      look="quiet"
      title="Revoke this token?"
      description={`${grantOf(token)}. Whatever uses it loses the server at once. This cannot be undone.`}
      submitLabel="Revoke token"
      submitLook="danger"
      onSubmit={({ reason }) => client.tokens.revoke.mutate({ id: token.id, reason })}
    >
      <ReasonField />
    </DialogButton>
  );
}
