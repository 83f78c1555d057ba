import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { startApp } from '../harness/app.ts';

/** Each app fails some calls before its work and some after it, as `draw` decides. */
async function startFlakyApp(draw: () => number, handle: (path: string, headers, body) => number) {
  const app = await startApp(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    const luck = draw();
    const status = body === undefined || luck < 0.02 ? 503 : handle(request.url!, request.headers, body);
    response.writeHead(luck > 0.98 ? 500 : status).end('{}');
  });
  onTestFinished(() => app.stop());
  return app;
}

/** Stock or money, written as docs/sagas.md advises: a step happens once for its key, and never after its undoing. */
export async function startLedger(draw: () => number, opening: number, amountOf: (input) => number | undefined) {
  const entries = new Map<string, { sagaId: string; amount: number } | 'undone'>();
  const ledger = {
    balance: opening,
    sagaIds: () => [...entries.values()].flatMap((entry) => (entry === 'undone' ? [] : entry.sagaId)).sort(),
    ...(await startFlakyApp(draw, (path, headers, { sagaId, input }) => {
      const key = headers['ballast-step-key'];
      const entry = entries.get(key);
      if (path === '/undo') {
        if (typeof entry === 'object') ledger.balance += entry.amount;
        entries.set(key, 'undone');
        return 200;
      }
      if (entry) return entry === 'undone' ? 409 : 200;
      const amount = amountOf(input);
      if (amount === undefined || amount > ledger.balance) return 422;
      ledger.balance -= amount;
      entries.set(key, { sagaId, amount });
      return 200;
    })),
  };
  return ledger;
}

/** Keeps each ordering key's messages in the order that they were first taken. */
export async function startSubscriber(draw: () => number) {
  const ids = new Set<string>();
  const byKey = new Map<string, number[]>();
  const app = await startFlakyApp(draw, (_, headers, { number }) => {
    const key = headers['ce-partitionkey'];
    if (!ids.has(headers['ce-id'])) byKey.set(key, [...(byKey.get(key) ?? []), number]);
    ids.add(headers['ce-id']);
    return 204;
  });
  return { ...app, ids, byKey };
}
