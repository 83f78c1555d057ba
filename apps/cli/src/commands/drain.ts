import type { Command } from 'commander';
import { durationOption, examples, reasonOption } from '../arguments.ts';
import { change } from '../change.ts';

export function addDrain(program: Command): void {
  const declare = (name: string) =>
    program
      .command(name)
      .argument('<service>', 'the service')
      .argument('<instance>', 'the instance, as `ballast status SERVICE` lists it')
      .addOption(reasonOption());

  declare('drain')
    .summary('take an instance out of service')
    .description('The instance keeps its sticky sessions, and gets no other calls.')
    .addOption(durationOption('--for', 'end after this long (default: until undrained)'))
    .addHelpText('after', examples('ballast drain cart INSTANCE --for 1h --reason "disk swap"'))
    .action((service: string, instance: string, options: { for?: number; reason?: string }, command: Command) =>
      change(command, (api) =>
        api.instances.drain.mutate({ service, instance, forMs: options.for, reason: options.reason }),
      ),
    );

  declare('undrain')
    .description('let a drained instance take calls again')
    .addHelpText('after', examples('ballast undrain cart INSTANCE'))
    .action((service: string, instance: string, { reason }: { reason?: string }, command: Command) =>
      change(command, (api) => api.instances.undrain.mutate({ service, instance, reason })),
    );
}
