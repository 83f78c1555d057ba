import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import { durationOption, examples, rateOption, reasonOption } from '../arguments.ts';
import { change } from '../change.ts';
import { UsageError } from '../errors.ts';

const KINDS = ['rate-limit', 'bulkhead', 'adaptive-limit', 'quota'] as const;

interface Options {
  kind?: (typeof KINDS)[number];
  rate?: string;
  concurrency?: number;
  for?: number;
  reason?: string;
}

function parseConcurrency(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above zero, such as 20.');
  return Number(text);
}

export function addLimit(program: Command): void {
  program
    .command('limit')
    .summary('switch a limiter off, change its number, or reset it')
    .description('Off lets every call through. Set changes the number. Reset returns to what the policy says.')
    .addArgument(new Argument('<action>', 'what to do').choices(['off', 'set', 'reset']))
    .argument('<name>', 'a rate-limit, bulkhead or adaptive-limit policy, or a tier with a quota')
    .addOption(new Option('--kind <kind>', 'where two limiters have this name').choices(KINDS))
    .addOption(rateOption('set: for a rate limit or a quota').conflicts('concurrency'))
    .option('--concurrency <calls>', 'set: for a bulkhead or an adaptive limit', parseConcurrency)
    .addOption(durationOption('--for', 'off, set: end after this long (default: until reset)'))
    .addOption(reasonOption())
    .addHelpText(
      'after',
      examples('ballast limit off orders-adaptive --for 15m', 'ballast limit set orders-per-tenant --rate 200/s'),
    )
    .action((action: 'off' | 'set' | 'reset', name: string, options: Options, command: Command) => {
      const { kind, rate, concurrency, for: forMs, reason } = options;
      const hasNumber = (rate ?? concurrency) !== undefined;
      if (action === 'set' && !hasNumber) throw new UsageError('Give the number: --rate 100/s, or --concurrency 20.');
      if (action !== 'set' && hasNumber) throw new UsageError(`A number goes with set, not with ${action}.`);
      if (action === 'reset' && forMs) throw new UsageError('--for goes with off or set.');
      return change(command, (api) => api.limits.set.mutate({ name, kind, action, rate, concurrency, forMs, reason }));
    });
}
