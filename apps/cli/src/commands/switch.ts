import { Argument, type Command } from 'commander';
import { durationOption, examples, reasonOption } from '../arguments.ts';
import { change } from '../change.ts';
import { UsageError } from '../errors.ts';

export function addSwitch(program: Command): void {
  program
    .command('switch')
    .summary('turn a degrade switch on or off')
    .description('On gives callers the answer of a degrade policy in place of the service. Auto clears on and off.')
    .addArgument(new Argument('<state>', 'the position').choices(['on', 'off', 'auto']))
    .argument('<name>', 'the degrade policy')
    .addOption(durationOption('--for', 'go back to auto after this long (default: until cleared)'))
    .addOption(reasonOption())
    .addHelpText(
      'after',
      examples('ballast switch on reviews-off --for 30m --reason "reviews is down"', 'ballast switch auto reviews-off'),
    )
    .action(
      (state: 'on' | 'off' | 'auto', name: string, options: { for?: number; reason?: string }, command: Command) => {
        if (state === 'auto' && options.for) throw new UsageError('--for goes with on or off, not with auto.');
        return change(command, (api) =>
          api.switches.set.mutate({ name, state, forMs: options.for, reason: options.reason }),
        );
      },
    );
}
