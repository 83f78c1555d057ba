import { Argument, type Command } from 'commander';
import { durationOption, examples, rateOption, reasonOption } from '../arguments.ts';
import { change } from '../change.ts';
import { UsageError } from '../errors.ts';

interface Options {
  rate?: string;
  for?: number;
  reason?: string;
}

export function addTenant(program: Command): void {
  program
    .command('tenant')
    .summary('throttle a tenant, put it in quarantine, or release it')
    .description(
      'A throttle holds the tenant to a rate at each service. Quarantine sends it to the instances started with --pool quarantine, and to a trickle where there are none.',
    )
    .addArgument(new Argument('<action>', 'what to do').choices(['throttle', 'quarantine', 'release']))
    .argument('<tenant>', 'the tenant, as its calls name it')
    .addOption(rateOption('calls allowed at each service (default: 10/s, or 1/s in quarantine)'))
    .addOption(durationOption('--for', 'end after this long (default: until released)'))
    .addOption(reasonOption())
    .addHelpText(
      'after',
      examples('ballast tenant throttle initech --rate 10/s --for 1h', 'ballast tenant release initech'),
    )
    .action((action: 'throttle' | 'quarantine' | 'release', tenant: string, options: Options, command: Command) => {
      const { rate, for: forMs, reason } = options;
      if (action === 'release' && (rate ?? forMs)) throw new UsageError('--rate and --for do not go with release.');
      return change(command, (api) => api.tenants.set.mutate({ tenant, action, rate, forMs, reason }));
    });
}
