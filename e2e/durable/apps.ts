import { onTestFinished } from 'vitest';
import { stepOf } from '../../examples/shop/src/checkout-step.ts';
import { fields, json, listener, Refusal, type Routes } from '../../examples/shop/src/http.ts';
import { startApp } from '../harness/app.ts';

/** Serves these routes, and fails some calls before their work and some after it, as `draw` decides. */
export async function startFlakyApp(draw: () => number, routes: Routes) {
  const flaky = Object.entries(routes).map(([route, handle]) => [
    route,
    async (request) => {
      const luck = draw();
      if (luck < 0.02) throw new Refusal(503, 'Not now.');
      const reply = await handle(request);
      if (luck > 0.98) throw new Refusal(500, 'The reply was lost.');
      return reply;
    },
  ]);
  const app = await startApp(listener(Object.fromEntries(flaky)));
  onTestFinished(() => app.stop());
  return app;
}

/** Refuses to ship abroad, and keeps each ordering key's messages in the order that they were first taken. */
export function shipping() {
  const ids = new Set();
  const byKey = new Map();
  const routes: Routes = {
    'POST /shipments': (request) => json({}, stepOf(request).customer === 'abroad' ? 422 : 201),
    'POST /events': (request) => {
      const { 'ce-id': id, 'ce-partitionkey': key } = request.headers;
      if (!ids.has(id)) byKey.set(key, [...(byKey.get(key) ?? []), fields(request).number]);
      ids.add(id);
      return json({});
    },
  };
  return { routes, ids, byKey };
}
