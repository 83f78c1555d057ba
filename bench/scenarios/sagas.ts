import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { listens, START_LIMIT_MS } from '../lab/lab.ts';
import { inParallel, Poster } from '../load/post.ts';
import { inTurn, median, quantile, ratio, type Scenario, type Setting } from '../scenario.ts';

const STEPS = ['reserve', 'charge', 'ship'];
const SAGAS = 5000;
const AT_ONCE = 256;
const ONE_BY_ONE = 200;

interface Contestant {
  port: number;
  /** How many it has yet to record as finished. */
  unfinished(): Promise<number>;
}

async function startBallast({ mesh }: Setting, appPort: number): Promise<Contestant> {
  const steps = STEPS.map((name) => ({ name, service: 'app', path: `/${name}`, compensate: '/undo' }));
  await mesh.apply([{ kind: 'saga', name: 'bench', spec: { steps } }]);
  await mesh.agent('app', { appPort });
  const { admin: port } = await mesh.agent('starter');
  return {
    port,
    unfinished: () => mesh.count(`"Saga" WHERE state IN ('running', 'compensating', 'compensated', 'stuck')`),
  };
}

async function startDbos({ lab, mesh }: Setting, appPort: number): Promise<Contestant> {
  const port = await lab.port();
  const env = { PORT: `${port}`, APP_PORT: `${appPort}`, STEPS: STEPS.join(), DATABASE_URL: mesh.databaseUrl };
  const dbos = lab.start('dbos', 'proxy', [process.execPath, join(import.meta.dirname, 'dbos-app.mjs')], env);
  await dbos.waitUntil(() => listens(port), START_LIMIT_MS);
  return { port, unfinished: () => mesh.count(`dbos.workflow_status WHERE status <> 'SUCCESS'`) };
}

export const sagas: Scenario = {
  title: 'Three-step sagas, on one PostgreSQL',

  async run(setting) {
    const { lab, scaled } = setting;
    const waiting = new Map<number, () => void>();
    const app = await lab.serve((request, reply) => {
      if (request.method !== 'POST') return void reply.end();
      void json(request).then((body) => {
        const { input, results } = body as { input: { number: number }; results: object };
        if (Object.keys(results).length === STEPS.length - 1) waiting.get(input.number)?.();
        reply.end('{"ok":true}');
      });
    });
    const poster = new Poster();
    lab.onEnd(() => poster.close());

    let started = 0;
    /** Resolves to the time until the last step reaches the app. */
    async function runOne(port: number): Promise<number> {
      const [number, startedAt] = [started++, performance.now()];
      const ended = new Promise<void>((resolve) => waiting.set(number, resolve));
      await Promise.all([poster.post(port, '/v1/sagas/bench', JSON.stringify({ number })), ended]);
      waiting.delete(number);
      return performance.now() - startedAt;
    }

    async function perSecond(contestant: Contestant, count: number): Promise<number> {
      const startedAt = performance.now();
      await inParallel(count, AT_ONCE, () => runOne(contestant.port));
      while ((await contestant.unfinished()) > 0) {
        if (performance.now() - startedAt > 5 * START_LIMIT_MS) throw new Error('Some sagas never completed.');
        await sleep(10);
      }
      return (count * 1000) / (performance.now() - startedAt);
    }

    const contestants = { Ballast: await startBallast(setting, app.port), DBOS: await startDbos(setting, app.port) };
    const results = await inTurn(setting, contestants, async (contestant) => {
      await perSecond(contestant, scaled(SAGAS) / 5);
      const times: number[] = [];
      await inParallel(scaled(ONE_BY_ONE), 1, async () => times.push(await runOne(contestant.port)));
      return { aloneMs: quantile(times, 0.5), perSecond: await perSecond(contestant, scaled(SAGAS)) };
    });
    const rows = Array.from(results, ([name, rounds]) => ({
      Engine: name,
      'Sagas/s': Math.round(median(rounds.map((round) => round.perSecond))),
      'One alone, ms': Number(median(rounds.map((round) => round.aloneMs)).toFixed(1)),
    }));
    const [ours = 0, theirs = 0] = rows.map((row) => row['Sagas/s']);
    return { rows, ratios: { 'Sagas/s against DBOS': ratio(ours, theirs) } };
  },
};
