import { setTimeout as sleep } from 'node:timers/promises';
import type { Agent } from './agent.ts';
import type { AppProcess } from './app/app-process.ts';

/** Callers have noticed once none has called for this long. */
const QUIET_MS = 1000;
const LONGEST_NOTICE_MS = 4000;
const POLL_MS = 25;

async function waitUntil(isDone: () => boolean, limitMs: number): Promise<void> {
  const giveUpAt = performance.now() + limitMs;
  while (!isDone() && performance.now() < giveUpAt) await sleep(POLL_MS);
}

/** Leaves the registry, lets callers notice, lets their calls end, stops the app, and closes the outbound port last. */
export async function stopGently(agent: Agent, app: AppProcess | undefined): Promise<void> {
  const { serving, outbound, outboundPorts, config, runtime } = agent;
  const hasDurableWork = () => runtime.server.isBusy || runtime.keys.isBusy;
  const startedAt = performance.now();
  const isQuiet = (since: number, ...doors: { lastCallAt: number }[]) =>
    performance.now() - Math.max(since, ...doors.map(({ lastCallAt }) => lastCallAt)) >= QUIET_MS;
  agent.isStopping = true;
  if (serving) {
    const { membership, inbound, ingress, ports } = serving;
    await Promise.race([membership.leave(), sleep(LONGEST_NOTICE_MS, undefined, { ref: false })]);
    const leftAt = performance.now();
    if (membership.hasRegistered) await waitUntil(() => isQuiet(leftAt, inbound, ingress), LONGEST_NOTICE_MS);
    // Whoever still calls is told that nothing was delivered, or is refused a connection, and goes elsewhere.
    inbound.isStopping = true;
    for (const port of ports) {
      port.stopListening();
      port.discourage();
    }
    await waitUntil(() => !ports.some((port) => port.isBusy) && !hasDurableWork(), config.stopTimeout);
  }
  // An app may call out as it shuts down. One that the agent did not start has probably been signalled along with it.
  if (app) await app.stop(config.stopTimeout);
  else await waitUntil(() => isQuiet(startedAt, outbound), LONGEST_NOTICE_MS);
  if (!app)
    await waitUntil(
      () => !outboundPorts.some((port) => port.isBusy),
      config.stopTimeout - (performance.now() - startedAt),
    );
  await waitUntil(() => !runtime.server.isBusy, LONGEST_NOTICE_MS);
  await agent.close();
}
