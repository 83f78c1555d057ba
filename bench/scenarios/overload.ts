import { startHaproxy } from '../peers/haproxy.ts';
import { plainUrl, startTraefik } from '../peers/traefik.ts';
import { inTurn, median, ratio, type Scenario, type Setting } from '../scenario.ts';
import { type Contestant, type Figures, runTrial, SERVICE, type Trial, warmUp } from './overload-trial.ts';

const USUAL: Trial = { workers: 8, workMs: 20 };
const PEER_TIMEOUT_MS = 60_000;

const UNTUNED: Record<string, Trial> = {
  '1 worker at 2 ms': { workers: 1, workMs: 2 },
  '8 workers at 100 ms': { workers: 8, workMs: 100 },
  '8 workers at 500 ms': { workers: 8, workMs: 500 },
  'Random arrivals': { ...USUAL, isRandom: true },
  'CPU-bound, 20 ms': { workers: 1, workMs: 20, isCpuBound: true },
  'Routes of 5 and 80 ms': {
    ...USUAL,
    isRandom: true,
    routes: { '/quick': { share: 0.8, workMs: 5 }, '/slow': { share: 0.2, workMs: 80 } },
  },
  'Capacity halves mid-run': { ...USUAL, halves: true },
  'Overload from the first second': { ...USUAL, isCold: true },
};

/** Two agents, and one policy with nothing in it. */
async function ballast(setting: Setting): Promise<Contestant> {
  const { mesh } = setting;
  await mesh.apply([{ kind: 'adaptive-limit', name: 'bench', service: SERVICE, spec: {} }]);
  return async (appPort) => {
    // They stand for two hosts. Sharing one core, they would measure its speed and not the limit.
    const core = 'either';
    const [, caller] = await Promise.all([mesh.agent(SERVICE, { appPort, core }), mesh.agent('caller', { core })]);
    await warmUp(setting, caller.outbound);
    return caller.outbound;
  };
}

/** A proxy that served nothing in time has no latency, which shows as 0. */
const middle = (runs: Figures[], key: keyof Figures, scale = 1) =>
  Number((scale * median(runs.map((run) => run[key] || 0))).toFixed(1));

const columnsOf = (runs: Figures[]) => ({
  'Capacity served in time, %': middle(runs, 'servedShare', 100),
  'Median, ms': middle(runs, 'medianMs'),
  'Unloaded median, ms': middle(runs, 'unloadedMs'),
});

export const overload: Scenario = {
  title: 'Three times capacity for 10 s: 8 workers at 20 ms, callers that wait 250 ms',
  async run(setting) {
    const { lab } = setting;
    const health = await lab.serve((_, reply) => reply.end());
    const haproxy = (concurrency?: number) => async (appPort: number) => {
      const options = { upstreams: [appPort], healthPort: health.port, timeoutMs: PEER_TIMEOUT_MS };
      return (await startHaproxy(lab, { ...options, concurrency, queueMs: USUAL.workMs })).port;
    };
    const traefik = (amount?: number) => async (appPort: number) => {
      const middlewares = amount === undefined ? undefined : { limit: { inFlightReq: { amount } } };
      return (await startTraefik(lab, { urls: [plainUrl(appPort)], middlewares })).port;
    };
    const contestants: Record<string, Contestant> = {
      'Ballast, no number': await ballast(setting),
      'HAProxy, no limit': haproxy(),
      'HAProxy, told the limit': haproxy(USUAL.workers),
      'Traefik, no limit': traefik(),
      'Traefik, told the limit': traefik(USUAL.workers),
    };
    const results = await inTurn(setting, contestants, async (start) => ({
      ...(await runTrial(setting, start, USUAL)),
      quietShare: (await runTrial(setting, start, { ...USUAL, hasQuietTenant: true })).quietShare,
    }));
    const rows = [...results].map(([Proxy, runs]) => ({
      Proxy,
      ...columnsOf(runs),
      'Success of a tenant at 50/s, %': middle(runs, 'quietShare', 100),
    }));
    const against = (key: keyof Figures) => {
      const [ours = 0, ...peers] = [...results.values()].map((runs) => middle(runs, key, 100));
      return ratio(ours, Math.max(...peers));
    };
    return {
      rows,
      ratios: {
        'Capacity served, against the best peer': against('servedShare'),
        'The quiet tenant, against the best peer': against('quietShare'),
      },
    };
  },
};

export const untuned: Scenario = {
  title: 'The same overload on other services, through Ballast with the same empty policy',
  async run(setting) {
    const start = await ballast(setting);
    const results = await inTurn(setting, UNTUNED, (trial) => runTrial(setting, start, trial));
    return { rows: [...results].map(([Service, runs]) => ({ Service, ...columnsOf(runs) })), ratios: {} };
  },
};
