import { exponential, logNormal, type Random } from './random.ts';
import type { Scenario, Traffic } from './simulate.ts';

type Spread = (random: Random, meanMs: number) => number;
const fixed: Spread = (_, meanMs) => meanMs;
const skewed: Spread = (random, meanMs) => logNormal(random, meanMs, 0.8);
const step = (at: number, before: number, after: number) => (now: number) => (now < at ? before : after);

/** Judged from `from`, the overload's first moment, to the end. */
export interface Overload extends Scenario {
  from: number;
  capacityPerSecond: number;
  unloadedMedianMs: number;
}

export function overload({
  workers = 8,
  workMs = 20,
  spread = fixed,
  times = 3,
  warm = true,
  even = false,
  cpuBound = false,
  lengthMs = 0,
} = {}): Overload {
  const capacityPerSecond = (workers * 1000) / workMs;
  const from = warm ? 100 * workMs : 0;
  const medianShare = spread === fixed ? 1 : spread === skewed ? Math.exp(-0.32) : Math.LN2;
  const perSecond = step(from, capacityPerSecond / 2, times * capacityPerSecond);
  return {
    from,
    capacityPerSecond,
    unloadedMedianMs: medianShare * workMs + 1.15,
    durationMs: from + (lengthMs || Math.max(cpuBound ? 20_000 : 10_000, 120 * workMs)),
    workers: () => workers,
    cpuBound,
    traffic: [{ perSecond, workMs: (random) => spread(random, workMs), usualWorkMs: workMs, even }],
  };
}

const route = (name: string, workMs: number, perSecond: Traffic['perSecond'], spread = fixed): Traffic => ({
  route: name,
  perSecond,
  workMs: (random) => spread(random, workMs),
  usualWorkMs: workMs,
});

const longPolls = (name: string): Traffic => ({
  route: name,
  perSecond: () => 30,
  workMs: (random) => 30_000 * random(),
  usualWorkMs: 30_000,
  idle: true,
});

function mixedOverload(from: number): Overload {
  const perSecond = (share: number) => step(from, 200 * share, 1200 * share);
  const traffic = [route('quick', 5, perSecond(0.8)), route('slow', 80, perSecond(0.2))];
  // The queue inside the app is shared, so the bound on latency comes from the mean work.
  return { ...overload(), from, durationMs: from + 15_000, traffic };
}

function withTraffic<Base extends Scenario>(base: Base, extra: Traffic): Base {
  return { ...base, traffic: [...base.traffic, extra] };
}

function changed(base: Overload, change: Partial<Traffic>): Overload {
  return { ...base, traffic: [{ ...base.traffic[0], ...change }] };
}

const slowStart = (_: Random, now: number) => (now < 1000 ? 200 : 20);

export const OVERLOADS: Record<string, Overload> = {
  '8 workers at 20 ms, even arrivals': overload({ even: true }),
  'random arrivals': overload(),
  'a fifth over capacity': overload({ times: 1.2 }),
  'ten times capacity': overload({ times: 10 }),
  '2 ms of work': overload({ workMs: 2, lengthMs: 4000 }),
  '100 ms of work': overload({ workMs: 100 }),
  '500 ms of work': overload({ workMs: 500 }),
  '1 worker': overload({ workers: 1 }),
  '2 workers': overload({ workers: 2 }),
  '200 workers': overload({ workers: 200, workMs: 100, lengthMs: 6000 }),
  'exponential work': overload({ spread: exponential, lengthMs: 20_000 }),
  'log-normal work': overload({ spread: skewed, lengthMs: 20_000 }),
  'CPU-bound, 1 core': overload({ cpuBound: true, workers: 1, workMs: 5 }),
  'CPU-bound, 4 cores': overload({ cpuBound: true, workers: 4 }),
  'mixed routes': mixedOverload(2000),
  'mixed routes from the first second': mixedOverload(0),
  'from the first second': overload({ warm: false }),
  'from the first second, 500 ms': overload({ warm: false, workMs: 500 }),
  'from the first second, CPU-bound': overload({ warm: false, cpuBound: true, workers: 4 }),
  'from the first second, log-normal': overload({ warm: false, spread: skewed, lengthMs: 20_000 }),
  'after a cold start': changed(overload(), { workMs: slowStart, perSecond: step(2000, 30, 1200) }),
  'during a cold start': { ...changed(overload({ warm: false, lengthMs: 20_000 }), { workMs: slowStart }), from: 1000 },
  'beside long polls': withTraffic(overload(), { ...longPolls('poll'), perSecond: () => 5 }),
};

export const quietTenant = (base: Overload) =>
  withTraffic(base, { ...base.traffic[0], tenant: 'quiet', perSecond: () => 50 });

const healthy = (workers: number, ...traffic: Traffic[]): Scenario => ({
  durationMs: 20_000,
  workers: () => workers,
  traffic,
});
const mixed = (slowName: string, spread = fixed) =>
  healthy(1000, route('quick', 2, step(5000, 80, 400), spread), route(slowName, 300, step(5000, 20, 100), spread));
const rising = (spread: Spread, factor: (now: number) => number): Traffic => ({
  perSecond: () => 200,
  workMs: (random, now) => spread(random, 20 * factor(now)),
  usualWorkMs: 100,
});

export const HEALTHY: Record<string, Scenario> = {
  '2 ms and 300 ms routes, traffic up fivefold': mixed('slow'),
  'the same, with routes that look alike': mixed('quick'),
  'the same, with exponential work': mixed('slow', exponential),
  'latency up fivefold': healthy(1000, rising(fixed, step(5000, 1, 5))),
  'log-normal latency up fivefold': healthy(1000, rising(skewed, step(5000, 1, 5))),
  'exponential latency up fivefold': healthy(1000, rising(exponential, step(5000, 1, 5))),
  'latency that creeps up': healthy(
    1000,
    rising(fixed, (now) => 1 + now / 4000),
  ),
  'long polls': healthy(
    8,
    route('', 20, () => 200),
    longPolls('poll'),
  ),
  'long polls on the same route': healthy(
    8,
    route('', 20, () => 200),
    longPolls(''),
  ),
  'long polls beside 2 ms calls': healthy(
    4,
    route('', 2, () => 1000),
    longPolls('poll'),
  ),
  'four fifths of capacity': healthy(
    8,
    route('', 20, () => 320),
  ),
  'four fifths of capacity, exponential work': healthy(
    8,
    route('', 20, () => 320, exponential),
  ),
  'a cold start': healthy(100, { ...route('', 200, () => 200), workMs: slowStart }),
};
