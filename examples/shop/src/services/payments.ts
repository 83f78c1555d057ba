import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { fields, json, type Routes } from '../http.ts';

const BANK_MS = 25;

export const payments = (): Routes => ({
  'POST /charges': async (request) => {
    const { cents } = fields(request);
    await sleep(BANK_MS * (0.5 + Math.random()));
    return json({ id: randomUUID(), cents }, 201);
  },
});
