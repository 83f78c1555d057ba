import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { call } from './harness/app.ts';
import { startMesh } from './harness/mesh.ts';
import { waitFor } from './harness/wait-for.ts';

const QUOTA_PER_SECOND = 25;

test('a fleet quota holds with nine tenths of the load on one of five, also with the server away', {
  timeout: 300_000,
}, async () => {
  const mesh = await startMesh({ registry: 'embedded' });
  onTestFinished(() => mesh.stop());
  await mesh.apply(
    `{ kind: rate-limit, name: quota, service: orders, spec: { rate: ${QUOTA_PER_SECOND}/s, burst: 50, scope: fleet } }`,
  );
  const instances = [];
  for (let n = 0; n < 5; n++) instances.push(await mesh.startService('orders', undefined, { ingress: true }));
  const [hot, ...cold] = instances;

  // An ingress port prefers its own instance. Each round empties the buckets, so a pause between two loses nothing.
  const round = () =>
    Promise.all([...Array(36).fill(hot), ...cold].map(({ agent }) => call(agent.ports.ingress, 'orders')));

  /** The calls that reached the apps, as a share of what the quota allows in the time that the rounds took. */
  async function measure(rounds) {
    await round();
    const startedAt = performance.now();
    for (const { app } of instances) app.requests.length = 0;
    for (let n = 0; n < rounds; n++) await sleep(200).then(round);
    const allowed = ((performance.now() - startedAt) / 1000) * QUOTA_PER_SECOND;
    const served = instances.reduce((sum, { app }) => sum + app.requests.length, 0);
    return { ofQuota: served / allowed, onHot: hot.app.requests.length / served };
  }
  function expectToHold({ ofQuota, onHot }) {
    expect(ofQuota).toBeGreaterThan(0.9);
    expect(ofQuota).toBeLessThan(1.1);
    expect(onHot).toBeGreaterThan(0.8);
  }

  await waitFor('the shares to follow the demand', async () => (await measure(8)).onHot > 0.8);
  expectToHold(await measure(25));
  // The load goes on while the server stops, so that the last shares are those of this load.
  let hasStopped = false;
  void mesh.process.stop().then(() => (hasStopped = true));
  await waitFor('the server to stop', () => round().then(() => sleep(150, hasStopped)));
  expectToHold(await measure(25));
});
