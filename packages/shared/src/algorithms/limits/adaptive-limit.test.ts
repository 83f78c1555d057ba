import { describe, expect, it } from 'vitest';
import { HEALTHY, OVERLOADS, overload, quietTenant } from './testing/scenarios.ts';
import { between, quantile, served, simulate, successRate } from './testing/simulate.ts';

/** The overloads are slow to simulate and vary little from seed to seed. */
const OVERLOAD_RUNS = Number(process.env.OVERLOAD_RUNS ?? 1);

/** The median of several seeded runs, for each figure. */
function measure(scenario, figures, count = 3) {
  const seeds = Array.from({ length: count }, (_, index) => index + 1);
  const runs = seeds.map((seed) => figures(simulate(scenario, seed)));
  return runs[0].map((_, index) =>
    quantile(
      runs.map((run) => run[index]),
      0.5,
    ),
  );
}

function shareAndMedian(records, from, to, capacityPerSecond) {
  const inTime = served(between(records, from, to)).filter(({ traffic }) => !traffic.idle);
  return [
    (1000 * inTime.length) / (to - from) / capacityPerSecond,
    quantile(
      inTime.map((call) => call.latencyMs),
      0.5,
    ),
  ];
}

describe('the adaptive limit', { timeout: 60_000 }, () => {
  it.each(Object.entries(OVERLOADS))('serves nine tenths of capacity, quickly: %s', (_, scenario) => {
    const { from, durationMs, capacityPerSecond, unloadedMedianMs } = scenario;
    const [share, medianMs] = measure(
      scenario,
      (run) => shareAndMedian(run, from, durationMs, capacityPerSecond),
      OVERLOAD_RUNS,
    );
    expect(share).toBeGreaterThanOrEqual(0.9);
    expect(medianMs).toBeLessThanOrEqual(2 * unloadedMedianMs + 5);
  });

  it.each([{ even: true }, { even: false }, { warm: false }])('keeps a quiet tenant whole: %o', (options) => {
    const scenario = quietTenant(overload(options));
    const quiet = (run) => between(run, scenario.from).filter(({ traffic }) => traffic.tenant === 'quiet');
    expect(measure(scenario, (run) => [successRate(quiet(run))])[0]).toBeGreaterThanOrEqual(0.99);
  });

  it.each(['fewer workers', 'slower work'])('follows capacity down and back up: %s', (cause) => {
    const base = overload({ lengthMs: 25_000 });
    const factor = (now, when) => (cause === when && now >= 7000 && now < 17_000 ? 2 : 1);
    const traffic = [{ ...base.traffic[0], workMs: (_, now) => 20 * factor(now, 'slower work') }];
    const [down, downMs, up, upMs] = measure(
      { ...base, traffic, workers: (now) => 8 / factor(now, 'fewer workers') },
      (run) => [...shareAndMedian(run, 7000, 17_000, 200), ...shareAndMedian(run, 17_000, 27_000, 400)],
    );
    expect(Math.min(down, up)).toBeGreaterThanOrEqual(0.9);
    expect(downMs).toBeLessThanOrEqual(cause === 'slower work' ? 87 : 47);
    expect(upMs).toBeLessThanOrEqual(47);
  });

  it.each([
    [0.9, 28],
    [0.99, 35],
    [0.9, 80],
  ])('holds quantile %f at %i ms', (share, latencyMs) => {
    const scenario = { ...overload(), settings: { goal: { quantile: share, latencyMs } } };
    const [heldMs, servedShare] = measure(scenario, (run) => [
      quantile(
        served(between(run, 4000)).map((call) => call.appMs),
        share,
      ),
      shareAndMedian(run, 4000, 12_000, 400)[0],
    ]);
    expect(heldMs).toBeLessThanOrEqual(1.15 * latencyMs);
    expect(servedShare).toBeGreaterThanOrEqual(0.9);
  });

  it.each(Object.entries(HEALTHY))('sheds under 1 in 100 from a healthy service: %s', (_, scenario) => {
    expect(measure(scenario, (run) => [successRate(run)])[0]).toBeGreaterThan(0.99);
  });
});
