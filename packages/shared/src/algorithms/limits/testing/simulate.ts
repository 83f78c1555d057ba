import { AdaptiveGate, type AdaptiveSettings } from '../adaptive-gate.ts';
import { sharedProcessor, workerPool } from './apps.ts';
import { exponential, type Random, seeded } from './random.ts';
import { Timeline } from './timeline.ts';

export interface Traffic {
  tenant?: string;
  route?: string;
  perSecond: (now: number) => number;
  workMs: (random: Random, now: number) => number;
  /** Callers give up after 250 ms or 12 times this, whichever is more. */
  usualWorkMs: number;
  even?: boolean;
  /** A long poll waits without using a worker. */
  idle?: boolean;
}

export interface Scenario {
  durationMs: number;
  workers: (now: number) => number;
  cpuBound?: boolean;
  traffic: Traffic[];
  settings?: AdaptiveSettings;
}

export interface CallRecord {
  traffic: Traffic;
  at: number;
  /** As the caller saw it. Unset for a call that was refused or given up. */
  latencyMs?: number;
  appMs?: number;
  limit: number;
}

/** Open-loop callers, a proxy with 0.3-2 ms of jitter that stalls for 10-30 ms every two seconds or so, and an app. */
export function simulate(scenario: Scenario, seed: number): CallRecord[] {
  const random = seeded(seed);
  const time = new Timeline();
  const gate = new AdaptiveGate(scenario.settings);
  const app = (scenario.cpuBound ? sharedProcessor : workerPool)(time, scenario.workers);
  const records: CallRecord[] = [];
  let stalledUntil = 0;
  let timerAt = Infinity;

  const inProxy = (run: () => void) => (time.now < stalledUntil ? time.at(stalledUntil + random() / 2, run) : run());
  const hop = (run: () => void) => time.at(time.now + 0.15 + 0.85 * random(), run);
  const stall = () => {
    stalledUntil = time.now + 10 + 20 * random();
    time.at(time.now + exponential(random, 2000), stall);
  };
  const armTimer = () => {
    if (gate.nextExpiry >= timerAt) return;
    timerAt = gate.nextExpiry;
    time.at(timerAt, () => {
      timerAt = Infinity;
      gate.expire(time.now);
      armTimer();
    });
  };

  const call = (record: CallRecord) => {
    const { tenant = '', route = '', workMs, usualWorkMs, idle } = record.traffic;
    const givesUpAt = record.at + Math.max(250, 12 * usualWorkMs);
    const answer = () => {
      record.appMs = time.now - ticket.startedAt;
      if (time.now <= givesUpAt) record.latencyMs = time.now - record.at;
      gate.answered(ticket, time.now);
    };
    const done = () => hop(() => inProxy(answer));
    const work = () =>
      idle ? time.at(time.now + workMs(random, time.now), done) : app(() => workMs(random, time.now), done);
    const admitted = () => hop(work);
    const ticket = gate.enter(
      { tenant, route, weight: 1, priority: 'normal', deadline: Infinity, admitted, refused() {} },
      time.now,
    );
    if (ticket.state === 'running') admitted();
    else time.at(givesUpAt, () => ticket.state === 'waiting' && gate.leave(ticket, time.now));
    armTimer();
  };

  const arrive = (traffic: Traffic) => {
    if (time.now >= scenario.durationMs) return;
    const record = { traffic, at: time.now, limit: gate.limit };
    records.push(record);
    inProxy(() => call(record));
    const gapMs = 1000 / traffic.perSecond(time.now);
    time.at(time.now + (traffic.even ? gapMs : exponential(random, gapMs)), () => arrive(traffic));
  };

  time.at(exponential(random, 2000), stall);
  for (const traffic of scenario.traffic) time.at(random(), () => arrive(traffic));
  time.runUntil(scenario.durationMs + 60_000);
  return records;
}

export const between = (records: CallRecord[], from: number, to = Infinity) =>
  records.filter(({ at }) => at >= from && at < to);
export const served = (records: CallRecord[]) => records.filter(({ latencyMs }) => latencyMs !== undefined);
export const successRate = (records: CallRecord[]) => served(records).length / records.length;
export const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(share * values.length)];
