import { expect, test } from 'vitest';
import { Circuit } from './circuit.ts';

const RULES = {
  consecutiveFailures: 3,
  failureRate: 0.5,
  slowCallRate: 0.5,
  slowCallMs: 500,
  windowMs: 10_000,
  minimumCalls: 10,
  openMs: 1000,
  maxOpenMs: 5000,
  trials: 2,
};
const PASSED = { verdict: 'passed', latencyMs: 1, cause: '' };
const FAILED = { verdict: 'failed', latencyMs: 1, cause: '503' };

function driven() {
  const circuit = new Circuit(() => {});
  const admit = (now) => circuit.admit(RULES, now, 0);
  const run = (now, ...results) => results.forEach((result) => circuit.record(admit(now), result, RULES, now));
  return { circuit, admit, run };
}

test('the open time doubles up to its cap, and starts again after a calm', () => {
  const { circuit, run } = driven();
  run(0, FAILED, FAILED, FAILED);
  const ends = [];
  for (let i = 0; i < 5; i++) run(ends[ends.push(circuit.phase.until) - 1], FAILED);
  expect(ends).toEqual([1000, 3000, 7000, 12_000, 17_000]);
  run(22_000, PASSED, PASSED);
  run(60_000, FAILED, FAILED, FAILED);
  expect(circuit.phase).toEqual({ state: 'open', until: 61_000 });
});

test('a late result from before the trip is ignored', () => {
  const { circuit, admit, run } = driven();
  const late = [admit(0), admit(0), admit(0), admit(0)];
  run(0, FAILED, FAILED, FAILED);
  circuit.advance(1000);
  circuit.record(late.pop(), FAILED, RULES, 1000);
  expect(circuit.phase.state).toBe('half-open');
  run(1000, PASSED, PASSED);
  for (const ticket of late) circuit.record(ticket, FAILED, RULES, 1000);
  expect(circuit.phase.state).toBe('closed');
});

test('a trial that hangs, or has no result, frees its place', () => {
  const { circuit, admit, run } = driven();
  run(0, FAILED, FAILED, FAILED);
  const [, refused] = [admit(1000), admit(1000)];
  expect(admit(1000)).toBeUndefined();
  circuit.record(refused, undefined, RULES, 1000);
  run(1000, PASSED);
  expect(admit(1999)).toBeUndefined();
  run(2000, PASSED);
  expect(circuit.why).toBe('2 of 2 trial calls passed');
});

test('a slow trial opens it again', () => {
  const { circuit, run } = driven();
  run(0, FAILED, FAILED, FAILED);
  run(1000, { ...PASSED, latencyMs: 700 });
  expect(circuit.why).toBe('A trial call took 700ms; open for 2s');
});

test('the rate counts only the window', () => {
  const { circuit, run } = driven();
  for (let i = 0; i < 4; i++) run(0, PASSED, FAILED);
  for (let i = 0; i < 4; i++) run(10_000, PASSED, FAILED);
  expect(circuit.phase.state).toBe('closed');
  run(19_999, PASSED, FAILED);
  expect(circuit.why).toBe('5 of 10 calls in 10s failed (last: 503); open for 1s');
});

test('a ramp grows evenly', () => {
  const { circuit } = driven();
  circuit.reset(1000, 0);
  expect([0, 500, 1000].map((now) => circuit.rampShare(now))).toEqual([0.05, 0.525, 1]);
  expect([0.52, 0.53].map((draw) => Boolean(circuit.admit(RULES, 500, draw)))).toEqual([true, false]);
});
