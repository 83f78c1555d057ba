import { Agent } from 'node:http';
import { type Lab, listens, START_LIMIT_MS } from '../lab/lab.ts';
import { get, untilServing } from '../load/get.ts';
import { ImpatientLoad, type Stream } from '../load/impatient.ts';
import { median, type Setting } from '../scenario.ts';

export const SERVICE = 'app';
export const OVERLOAD = 3;
const NO_WORK = '/no-work';
const QUIET_TENANT: Stream = { tenant: 'quiet', perSecond: 50 };

/** Starts a proxy in front of the app on this port, and gives the proxy's port. */
export type Contestant = (appPort: number) => Promise<number>;

export interface Trial {
  workers: number;
  /** The mean over all routes. */
  workMs: number;
  /** By path: its share of the calls, and its work. */
  routes?: Record<string, { share: number; workMs: number }>;
  isRandom?: boolean;
  isCpuBound?: boolean;
  /** There is no calm spell before the overload. */
  isCold?: boolean;
  /** Half of the workers stop, halfway through. */
  halves?: boolean;
  hasQuietTenant?: boolean;
}

export type Figures = Record<'servedShare' | 'medianMs' | 'unloadedMs' | 'quietShare', number>;

/** Workers behind a queue without end. Like most apps, it finishes work whose caller has left. */
async function startWorkers(lab: Lab, { workers, workMs, routes }: Trial) {
  const freeAt = Array.from({ length: workers }, () => 0);
  const { port } = await lab.serve(({ url = '' }, reply) => {
    if (url === NO_WORK) return void reply.end();
    const now = performance.now();
    const worker = freeAt.indexOf(Math.min(...freeAt));
    const doneAt = (freeAt[worker] = Math.max(now, freeAt[worker] ?? 0) + (routes?.[url]?.workMs ?? workMs));
    setTimeout(() => reply.end('done'), doneAt - now).unref();
  });
  return { port, halve: () => void freeAt.splice(workers / 2) };
}

async function startCpuBound(lab: Lab, { workMs }: Trial) {
  const port = await lab.port();
  const script = `require('node:http').createServer(({ url }, reply) => {
    if (url === '${NO_WORK}') return reply.end();
    const before = process.cpuUsage();
    for (let used = { user: 0, system: 0 }; used.user + used.system < ${workMs * 1000}; ) used = process.cpuUsage(before);
    reply.end('done');
  }).listen(${port}, '127.0.0.1')`;
  await lab.start('app', 'load', [process.execPath, '-e', script]).waitUntil(() => listens(port), START_LIMIT_MS);
  return { port, halve() {} };
}

/** Lets Node compile an agent's hot code, as it has in any agent that is in use. These calls take none of the app's work. */
export async function warmUp({ scaled }: Setting, port: number): Promise<void> {
  await untilServing(port, SERVICE);
  const agent = new Agent({ keepAlive: true });
  const until = performance.now() + scaled(4000);
  const callers = Array.from({ length: 32 }, async () => {
    while (performance.now() < until) await get(port, SERVICE, NO_WORK, { agent });
  });
  await Promise.all(callers);
  agent.destroy();
}

const inTime = async (calls: Promise<number | undefined>[]) =>
  (await Promise.all(calls)).filter((latencyMs) => latencyMs !== undefined);

/** Half of capacity for a while, then three times capacity. The figures cover the overload from its first call. */
export function runTrial({ lab, scaled }: Setting, start: Contestant, trial: Trial): Promise<Figures> {
  return lab.scope(async () => {
    const { workers, workMs, routes = { '/': { share: 1 } }, isRandom } = trial;
    const app = await (trial.isCpuBound ? startCpuBound : startWorkers)(lab, trial);
    const port = await start(app.port);
    await untilServing(port, SERVICE);
    const load = new ImpatientLoad(port, SERVICE, Math.max(250, 12 * workMs));
    lab.onEnd(() => load.close());
    const capacity = (workers * 1000) / workMs;
    const offer = async (times: number, forMs: number) => {
      const streams = Object.entries(routes).map(([path, { share }]) =>
        load.send({ path, isRandom, perSecond: times * capacity * share }, forMs),
      );
      return (await Promise.all(streams)).flat();
    };
    const calm = () => offer(0.5, scaled(Math.max(3000, 10 * workMs)));

    const before = trial.isCold ? undefined : await calm();
    const forMs = scaled(Math.max(10_000, 60 * workMs));
    if (trial.halves) setTimeout(() => app.halve(), forMs / 2);
    const [calls, quiet] = await Promise.all([
      offer(OVERLOAD, forMs),
      trial.hasQuietTenant ? load.send(QUIET_TENANT, forMs) : [],
    ]);
    const [served, quietServed] = [await inTime(calls), await inTime(quiet)];
    return {
      servedShare: (served.length + quietServed.length) / ((capacity * forMs * (trial.halves ? 0.75 : 1)) / 1000),
      medianMs: median(served),
      unloadedMs: median(await inTime(before ?? (await calm()))),
      quietShare: quietServed.length / quiet.length,
    };
  });
}
