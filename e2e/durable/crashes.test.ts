import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { PRODUCTS } from '../../examples/shop/src/services/catalog.ts';
import { inventory } from '../../examples/shop/src/services/inventory.ts';
import { payments } from '../../examples/shop/src/services/payments.ts';
import { seeded } from '../../packages/shared/src/algorithms/limits/testing/random.ts';
import { waitFor } from '../harness/wait-for.ts';
import { shipping, startFlakyApp } from './apps.ts';
import { startCluster } from './cluster.ts';

const SEED = Number(process.env.CRASH_SEED ?? 1);
/** Each round has one fault, 100 sagas, and 10 messages for each of 100 ordering keys. */
const ROUNDS = 10;
const KEYS = 100;
const LIMIT_MS = 240_000;

const backoff = { base: '20ms', max: '200ms' };
const steps = [
  { name: 'reserve', service: 'inventory', path: '/reserve', compensate: '/release' },
  { name: 'charge', service: 'payments', path: '/charges', compensate: '/refunds' },
  { name: 'ship', service: 'shipping', path: '/shipments' },
];
const POLICIES = [
  {
    kind: 'subscription',
    name: 'shipping',
    spec: { topic: 'orders', service: 'shipping', path: '/events', attempts: 100, backoff },
  },
  { kind: 'saga', name: 'checkout', spec: { steps, attempts: 2, settleAttempts: 100, backoff } },
];

const range = (length) => Array.from({ length }, (_, i) => i);

function orderOf(n) {
  const { id, cents } = PRODUCTS[n % PRODUCTS.length];
  return { customer: n % 7 === 0 ? 'abroad' : 'local', products: [id], cents };
}

test('through crashes no message is lost or out of order, and every saga balances', { timeout: 600_000 }, async () => {
  const [draw, luck] = [seeded(SEED), seeded(SEED + 1)];
  const cluster = await startCluster();
  const { servers } = cluster;
  const { api } = servers[0];
  await api.policies.apply.mutate({ policies: POLICIES });
  const [stock, bank, subscriber] = [inventory(), payments(), shipping()];
  const agentsOf = async (service, app?) => [
    await cluster.startAgent(servers[0], service, app),
    await cluster.startAgent(servers[1], service, app),
  ];
  const shops = await agentsOf('shop');
  const stockAgents = await agentsOf('inventory', await startFlakyApp(luck, stock));
  const shippingAgents = await agentsOf('shipping', await startFlakyApp(luck, subscriber.routes));
  const paymentAgent = await cluster.startAgent(servers[1], 'payments', await startFlakyApp(luck, bank));

  const messageIds = new Set();
  const orders = new Map();
  let acknowledged = 0;
  /** As a careful app does: the same key again, on either agent, until it is acknowledged. */
  async function post(path, key, body, headers = {}) {
    const { id } = await waitFor(
      `${key} to be accepted`,
      async () => {
        const reply = await fetch(`http://127.0.0.1:${shops[Math.floor(luck() * 2)].ports.admin}${path}`, {
          ...{ method: 'POST', headers: { ...headers, 'idempotency-key': key }, body: JSON.stringify(body) },
          signal: AbortSignal.timeout(3000),
        });
        if (reply.status !== 202) throw new Error(await reply.text());
        return reply.json();
      },
      LIMIT_MS,
    );
    acknowledged++;
    return id;
  }
  async function work(round, key) {
    const n = round * KEYS + key;
    for (const i of range(10)) {
      if (i === key % 10) orders.set(await post('/v1/sagas/checkout', `order-${n}`, orderOf(n)), orderOf(n));
      const headers = { 'ballast-ordering-key': `key-${key}` };
      messageIds.add(await post('/v1/topics/orders', `message-${n}-${i}`, { number: round * 10 + i }, headers));
    }
  }

  async function freeze({ process: { pid } }) {
    process.kill(pid, 'SIGSTOP');
    // Longer than a lane's lease.
    await sleep(6000);
    process.kill(pid, 'SIGCONT');
  }
  const kill =
    (...victims) =>
    () =>
      Promise.all(victims.map((each) => each.restart('SIGKILL')));
  const faults = [
    ...[kill(servers[0]), kill(servers[1]), kill(...servers), () => freeze(servers[Math.floor(draw() * 2)])],
    ...[kill(shops[0]), kill(...stockAgents), kill(...shippingAgents), kill(paymentAgent)],
    ...[() => cluster.crashDatabase(), () => cluster.crashDatabase()],
  ];
  const pause = { longestMs: 0, since: performance.now(), delivered: 0 };
  const watching = setInterval(() => {
    if (subscriber.ids.size > pause.delivered)
      Object.assign(pause, { since: performance.now(), delivered: subscriber.ids.size });
    if (pause.delivered < 10_000) pause.longestMs = Math.max(pause.longestMs, performance.now() - pause.since);
  }, 50).unref();
  for (const round of range(ROUNDS)) {
    const [fault] = faults.splice(Math.floor(draw() * faults.length), 1);
    const moment = acknowledged + draw() * 800;
    const working = Promise.all(range(KEYS).map((key) => work(round, key)));
    await waitFor('the moment of the fault', () => acknowledged >= moment, LIMIT_MS);
    await Promise.all([fault(), working]);
  }

  const subscription = async () => (await api.messages.topics.query()).topics[0].subscriptions[0];
  const counts = async () => (await api.sagas.summary.query())[0].counts;
  await waitFor('the messages to be delivered', async () => (await subscription()).pending === 0, LIMIT_MS);
  clearInterval(watching);
  console.info(`The longest pause in deliveries, restarts included, was ${(pause.longestMs / 1000).toFixed(1)} s.`);
  await waitFor('the sagas to end', () => counts().then((now) => now.running + now.compensating === 0), LIMIT_MS);

  expect(await subscription()).toMatchObject({ published: 10_000, delivered: 10_000, dead: 0, addsUp: true });
  expect(messageIds.size).toBe(10_000);
  expect([...subscriber.ids].sort()).toEqual([...messageIds].sort());
  for (const key of range(KEYS)) expect(subscriber.byKey.get(`key-${key}`)).toEqual(range(ROUNDS * 10));

  const { completed, compensated } = await counts();
  expect([orders.size, completed + compensated]).toEqual([1000, 1000]);
  expect(Math.min(completed, compensated)).toBeGreaterThan(100);
  const page = (cursor?) => api.sagas.list.query({ state: 'completed', limit: 500, cursor });
  const first = await page();
  const rest = first.nextCursor ? (await page(first.nextCursor)).items : [];
  const sold = [...first.items, ...rest].map(({ id }) => orders.get(id));
  const takings = { orders: completed, cents: sold.reduce((sum, { cents }) => sum + cents, 0) };
  const taken = Object.fromEntries(
    PRODUCTS.map(({ id }) => [id, sold.filter(({ products }) => products[0] === id).length]),
  );
  const booksOf = (routes) => JSON.parse(routes['GET /books']().body);
  expect(sold.filter(({ customer }) => customer === 'abroad')).toEqual([]);
  expect(booksOf(bank)).toMatchObject(takings);
  expect(booksOf(stock)).toEqual({ ...takings, taken });
});
