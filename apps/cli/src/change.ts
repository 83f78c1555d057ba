import { plural } from '@ballast/shared/wording';
import type { Command } from 'commander';
import { type Answers, type Api, callServer } from './api.ts';
import { plain, print } from './output.ts';

export type ChangeResult = Answers['switches']['set'];

/** Makes a change and says how far it got. It fails if a connected agent refused it or stayed silent. */
export async function change(command: Command, make: (api: Api) => Promise<ChangeResult>): Promise<void> {
  const result = await callServer(make);
  print(command, result, describeChange(result));
  const { refused, silent } = result.rollout;
  const troubles = [
    ...refused.map(({ instance, reason }) => `${instance} refused it: ${reason}`),
    ...silent.map((instance) => `${instance} did not answer`),
  ];
  for (const trouble of troubles) console.error(`error: The change is saved, but ${plain(trouble)}`);
  if (troubles.length > 0) process.exitCode = 1;
}

function describeChange({ summary, revision, changes, rollout }: ChangeResult): string {
  const { applied, total, elapsedMs, lost } = rollout;
  // The summary names up to three of a sort, but whatever a prune removed must be on record.
  const removed = changes.filter(({ type, effect }) => type === 'policy' && effect === 'removed');
  return [
    changes.length > 0 ? `${summary} (revision ${revision})` : summary,
    ...removed.filter(({ key }) => removed.length > 3 || !summary.includes(key)).map(({ key }) => `  removed ${key}`),
    `applied on ${applied} of ${total} agents in ${elapsedMs} ms`,
    ...(lost.length > 0
      ? [`${plural(lost.length, 'agent')} dropped off, and will get it on return: ${lost.join(', ')}`]
      : []),
  ]
    .map(plain)
    .join('\n');
}
