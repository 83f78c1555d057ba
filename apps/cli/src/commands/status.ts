import { formatDuration } from '@ballast/shared/time/duration';
import { plural } from '@ballast/shared/wording';
import type { Command } from 'commander';
import { type Answers, callServer } from '../api.ts';
import { examples } from '../arguments.ts';
import { plain, print, table } from '../output.ts';

type Status = Answers['status']['get'];
type Service = Status['services'][number];

export function addStatus(program: Command): void {
  program
    .command('status')
    .description('show services, agents and overrides, or the instances of one service')
    .argument('[service]', 'list the instances of this service')
    .addHelpText('after', examples('ballast status', 'ballast status cart', 'ballast status --json'))
    .action(async (name: string | undefined, _: unknown, command: Command) => {
      if (name === undefined) {
        const status = await callServer((api) => api.status.get.query());
        print(command, status, describeMesh(status));
      } else {
        const { service, instances } = await callServer((api) => api.services.get.query({ name }));
        print(command, { service, instances }, `${serviceTable([service])}\n\n${instanceTable(instances)}`);
      }
    });
}

function describeMesh({ at, revision, registry, policies, agents, services, overrides }: Status): string {
  const head = [
    `Revision ${revision}`,
    plural(policies, 'policy', 'policies'),
    `${agents.connected} of ${plural(agents.total, 'agent')} connected`,
    `registry: ${registry.type === 'embedded' ? 'embedded' : 'consul'}`,
  ];
  const problems = [
    ...(registry.problem ? [`Registry: ${registry.problem}`] : []),
    ...agents.lost.map((instance) => `${instance} dropped off without a goodbye`),
    ...agents.refused.map(({ instance, reason }) => `${instance} refused a change: ${reason}`),
  ];
  const overrideRows = overrides.map(({ summary, expiresAt, owner, reason = '' }) => {
    return [summary, expiresAt ? `in ${formatDuration(Math.max(0, expiresAt - at))}` : 'when cleared', owner, reason];
  });
  return [
    head.join(' · '),
    problems.map((problem) => `! ${plain(problem)}`).join('\n'),
    services.length > 0 ? serviceTable(services) : 'No services yet. `ballast agent --help` shows how to add one.',
    overrideRows.length > 0 ? table([['OVERRIDE', 'ENDS', 'BY', 'REASON'], ...overrideRows]) : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}

function serviceTable(services: Service[]): string {
  const rows = services.map(({ name, health, instances, stats, breaker, openBreakers, activeSwitches }) => [
    name,
    health,
    instances.serving === 0 && instances.total > 0 ? 'only calls' : `${instances.healthy}/${instances.serving}`,
    stats.calls > 0 ? `${stats.rate.toFixed(1)}/s` : 'idle',
    // Rounded down, so that 100% means no failure at all.
    stats.successRate === undefined ? '-' : `${Math.floor(stats.successRate * 1000) / 10}%`,
    stats.p99Ms === undefined ? '-' : formatDuration(stats.p99Ms),
    openBreakers > 0 && !breaker.startsWith('forced') ? `${breaker} on ${plural(openBreakers, 'caller')}` : breaker,
    activeSwitches.join(', '),
  ]);
  return table([['SERVICE', 'HEALTH', 'HEALTHY', 'RATE', 'SUCCESS', 'P99', 'BREAKER', 'SWITCHES ON'], ...rows]);
}

function instanceTable(instances: Answers['services']['get']['instances']): string {
  const rows = instances.map(({ id, address = '-', health, healthDetail, agent, drained, ejectedBy }) => [
    id,
    address,
    health,
    agent ? (agent.connected ? 'connected' : 'lost') : 'none',
    [
      drained && 'drained',
      ejectedBy > 0 && `ejected by ${plural(ejectedBy, 'caller')}`,
      health !== 'passing' && healthDetail,
    ]
      .filter(Boolean)
      .join('; '),
  ]);
  return rows.length > 0
    ? table([['INSTANCE', 'ADDRESS', 'HEALTH', 'AGENT', 'NOTES'], ...rows])
    : 'It has no instances.';
}
