import { plural } from '@ballast/shared/wording';
import type { AppRouter } from '@ballast/console/server/router';
import { TRPCClientError } from '@trpc/client';
import type { Command } from 'commander';
import { examples, reasonOption } from '../arguments.ts';
import { change } from '../change.ts';
import { plain } from '../output.ts';

interface Options {
  file: string[];
  prune?: boolean;
  reason?: string;
}

export function addApply(program: Command): void {
  program
    .command('apply')
    .summary('create or update policies from YAML or JSON')
    .description('Applies all the policies as one change or, if any has a fault, none. It never turns a switch on.')
    .requiredOption('-f, --file <path...>', 'files, folders (read with all below them), or - for standard input')
    .option('--prune', 'also remove every policy that is not given')
    .addOption(reasonOption())
    .addHelpText(
      'after',
      examples('ballast apply -f policies.yaml', 'ballast apply -f policies/ --prune --reason "release 42"'),
    )
    .action(apply);
}

async function apply({ file: paths, prune, reason }: Options, command: Command): Promise<void> {
  // The schemas and the YAML parser would slow the start of every other command.
  const { loadPolicies, faultsOnServer } = await import('../policy-files.ts');
  const { policies, faults } = await loadPolicies(paths);
  if (faults.length > 0) refuse(faults);
  if (policies.length === 0) {
    throw new Error(
      `Found no policy in ${paths.join(', ').replace(/^-$/, 'stdin')}. In a folder, .yaml, .yml and .json files are read.`,
    );
  }
  try {
    const documents = policies.map(({ policy }) => policy);
    await change(command, (api) => api.policies.apply.mutate({ policies: documents, prune, reason }));
  } catch (error) {
    const problems = error instanceof TRPCClientError && (error as TRPCClientError<AppRouter>).data?.problems;
    if (problems) refuse(faultsOnServer(policies, problems));
    throw error;
  }
}

function refuse(faults: string[]): never {
  for (const fault of faults) console.error(plain(fault));
  throw new Error(`Nothing was applied. Mend the ${plural(faults.length, 'fault')} above and try again.`);
}
