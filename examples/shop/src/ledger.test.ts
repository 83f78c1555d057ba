import { expect, test } from 'vitest';
import { inventory } from './services/inventory.ts';
import { payments } from './services/payments.ts';

const body = JSON.stringify({ sagaId: '1', input: { products: ['anchor'], cents: 8900 }, results: {} });

test.each([
  ['payments', payments, 'POST /charges', 'POST /refunds'],
  ['inventory', inventory, 'POST /reserve', 'POST /release'],
])('%s does a step once, undoes it once, and refuses it after its compensation', async (_, service, step, undo) => {
  const routes = service();
  const run = async (key) => routes[step]({ body, headers: { 'idempotency-key': key } });
  const compensate = (key) => routes[undo]({ body, headers: { 'ballast-step-key': key } });
  const books = () => JSON.parse(routes['GET /books']().body);

  const [first, repeat] = await Promise.all([run('a'), run('a')]);
  expect(repeat).toEqual(first);
  expect(books()).toMatchObject({ orders: 1, cents: 8900 });

  for (const key of ['a', 'a', 'late']) compensate(key);
  for (const key of ['a', 'late']) await expect(run(key)).rejects.toMatchObject({ status: 409 });
  await expect(run(undefined)).rejects.toMatchObject({ status: 400 });
  expect(books()).toMatchObject({ orders: 0, cents: 0 });
});
