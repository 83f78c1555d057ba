import { type Command, Option } from 'commander';
import { callServer } from '../api.ts';
import { examples, reasonOption } from '../arguments.ts';
import { UsageError } from '../errors.ts';
import { plain, print, table } from '../output.ts';

interface Creating {
  agent?: string;
  role?: 'viewer' | 'operator' | 'admin';
  topic?: string[];
  saga?: string[];
  label?: string;
  reason?: string;
}

export function addToken(program: Command): void {
  const token = program
    .command('token')
    .description('create, list and revoke tokens')
    .addHelpText('after', examples('ballast token create --agent orders', 'ballast token list'));

  token
    .command('create')
    .summary('make a token and print it')
    .description('Prints a new token alone. Only its hash is stored, so it cannot be shown again.')
    .addOption(new Option('--agent <service>', 'for the agents of this service').conflicts('role'))
    .addOption(
      new Option('--role <role>', 'for the API and this command line').choices(['viewer', 'operator', 'admin']),
    )
    .addOption(
      new Option('--topic <name...>', 'limit the agent to these topics, and to the sagas named').conflicts('role'),
    )
    .addOption(
      new Option('--saga <name...>', 'limit the agent to these sagas, and to the topics named').conflicts('role'),
    )
    .option('--label <text>', 'its name in lists and in the audit log')
    .addOption(reasonOption())
    .addHelpText(
      'after',
      examples(
        'export BALLAST_TOKEN=$(ballast token create --agent orders)',
        'ballast token create --agent orders --topic order-placed --saga checkout',
        'ballast token create --role operator --label deploys',
      ),
    )
    .action(async ({ topic, saga, ...options }: Creating, command: Command) => {
      if (!options.agent && !options.role)
        throw new UsageError('Give --agent SERVICE, or --role viewer, operator or admin.');
      const [topics, sagas] = [topic, saga].map((names) => names?.flatMap((list) => list.split(',')));
      const created = await callServer((api) => api.tokens.create.mutate({ ...options, topics, sagas }));
      print(command, created, created.token);
    });

  token
    .command('list')
    .description('list tokens, without their secrets')
    .addHelpText('after', examples('ballast token list --json'))
    .action(async (_: unknown, command: Command) => {
      const tokens = await callServer((api) => api.tokens.list.query());
      const day = (at?: number) => (at ? new Date(at).toISOString().slice(0, 10) : '');
      const rows = tokens.map(
        ({ id, role, agent, label = '', createdAt, createdBy, revokedAt, topics = [], sagas = [] }) => {
          const only = [...topics, ...sagas].join(', ');
          return [
            id,
            role ?? `agent of ${agent}${only && ` (only ${only})`}`,
            label,
            day(createdAt),
            createdBy,
            day(revokedAt),
          ];
        },
      );
      const none = 'There are no tokens. Make one with `ballast token create`.';
      print(
        command,
        tokens,
        rows.length > 0 ? table([['ID', 'FOR', 'LABEL', 'CREATED', 'BY', 'REVOKED'], ...rows]) : none,
      );
    });

  token
    .command('revoke')
    .description('revoke a token, and cut off whoever is using it')
    .argument('<id>', 'from `ballast token list`')
    .addOption(reasonOption())
    .addHelpText('after', examples('ballast token revoke ID --reason "laptop lost"'))
    .action(async (id: string, { reason }: { reason?: string }, command: Command) => {
      const revoked = await callServer((api) => api.tokens.revoke.mutate({ id, reason }));
      print(command, revoked, plain(revoked.summary));
    });
}
