import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel, Poster } from '../load/post.ts';
import { type Broker, startNats } from '../peers/nats.ts';
import { inTurn, median, quantile, ratio, type Scenario, type Setting } from '../scenario.ts';

const MESSAGES = 20_000;
const BACKLOG = 10_000;
const AT_ONCE = 256;
const STEADY_PER_SECOND = 200;
const BODY_BYTES = 256;
const LIMIT_MS = 300_000;

/** Counts what arrives. Each body begins with its phase and the time when it was published. */
class Inbox {
  #phase = 0;
  latenciesMs: number[] = [];
  arrivals: number[] = [];

  begin(): void {
    this.#phase++;
    [this.latenciesMs, this.arrivals] = [[], []];
  }

  body(): string {
    return `${this.#phase} ${performance.now()} `.padEnd(BODY_BYTES, 'x');
  }

  readonly take = (body: string): void => {
    const [phase, sentAt = 0] = body.split(' ', 2).map(Number);
    if (phase !== this.#phase) return;
    this.arrivals.push(performance.now());
    this.latenciesMs.push(performance.now() - sentAt);
  };

  /** Resolves to the time when the message of this number came. */
  async has(count: number): Promise<number> {
    const deadline = performance.now() + LIMIT_MS;
    while (this.arrivals.length < count) {
      if (performance.now() > deadline) throw new Error(`Only ${this.arrivals.length} of ${count} messages arrived.`);
      await sleep(10);
    }
    return this.arrivals[count - 1] as number;
  }
}

async function startBallast({ lab, mesh }: Setting, inbox: Inbox): Promise<Broker> {
  const app = await lab.serve((request, reply) => {
    void text(request).then((body) => {
      inbox.take(body);
      reply.end();
    });
  });
  const spec = { topic: 'bench', service: 'app', path: '/events', concurrency: AT_ONCE };
  await mesh.apply([{ kind: 'subscription', name: 'bench', spec }]);
  await mesh.agent('app', { appPort: app.port });
  const { admin } = await mesh.agent('publisher');
  const poster = new Poster();
  lab.onEnd(() => poster.close());
  const command = (name: string) => mesh.mutate(`messages.${name}`, { subscription: 'bench' });
  return {
    publish: (body) => poster.post(admin, '/v1/topics/bench', body),
    setPaused: (isPaused) => command(isPaused ? 'pause' : 'resume'),
    purge: () => command('purge'),
  };
}

async function measure({ scaled }: Setting, broker: Broker, inbox: Inbox) {
  const publish = (count: number) => inParallel(count, AT_ONCE, () => broker.publish(inbox.body()));

  async function throughput(count: number): Promise<number> {
    inbox.begin();
    const startedAt = performance.now();
    await publish(count);
    return (count * 1000) / ((await inbox.has(count)) - startedAt);
  }

  /** The rate of the same number of deliveries, from the front of a backlog of this size. */
  async function drainRate(size: number): Promise<number> {
    await broker.setPaused(true);
    inbox.begin();
    await publish(size);
    await broker.setPaused(false);
    const count = scaled(BACKLOG);
    const timeMs = (await inbox.has(count)) - (await inbox.has(1));
    await broker.purge();
    return (count * 1000) / timeMs;
  }

  await throughput(scaled(MESSAGES) / 4);
  const perSecond = await throughput(scaled(MESSAGES));

  inbox.begin();
  const sent: Promise<unknown>[] = [];
  while (sent.length < scaled(5 * STEADY_PER_SECOND)) {
    sent.push(broker.publish(inbox.body()));
    await sleep(1000 / STEADY_PER_SECOND);
  }
  await Promise.all([...sent, inbox.has(sent.length)]);
  const [p50, p99] = [quantile(inbox.latenciesMs, 0.5), quantile(inbox.latenciesMs, 0.99)];
  return { perSecond, p50, p99, small: await drainRate(scaled(BACKLOG)), large: await drainRate(10 * scaled(BACKLOG)) };
}

export const messages: Scenario = {
  title: 'Messages, from publisher to subscriber',

  async run(setting) {
    const inbox = new Inbox();
    const brokers = {
      Ballast: await startBallast(setting, inbox),
      'NATS JetStream': await startNats(setting.lab, inbox.take),
    };
    const results = await inTurn(setting, brokers, (broker) => measure(setting, broker, inbox));
    const rows = Array.from(results, ([name, rounds]) => {
      const middle = (key: keyof (typeof rounds)[number], digits = 0) =>
        Number(median(rounds.map((round) => round[key])).toFixed(digits));
      return {
        Broker: name,
        'Messages/s': middle('perSecond'),
        'p50, ms': middle('p50', 2),
        'p99, ms': middle('p99', 2),
        'From a backlog, /s': middle('small'),
        'From ten times the backlog, /s': middle('large'),
      };
    });
    const [ours, theirs] = rows as [(typeof rows)[number], (typeof rows)[number]];
    const ratios = {
      'Messages/s against NATS JetStream': ratio(ours['Messages/s'], theirs['Messages/s']),
      'Delivery from ten times the backlog': ratio(ours['From ten times the backlog, /s'], ours['From a backlog, /s']),
    };
    return { rows, ratios };
  },
};
