import { setTimeout as sleep } from 'node:timers/promises';
import { json, Refusal, type Routes } from '../http.ts';
import { Ledger } from '../ledger.ts';

const QUERY_MS = 60;
const MAX_BACKLOG_MS = 3000;

export interface Review {
  product: string;
  stars: number;
  text: string;
}

const REVIEWS: readonly Review[] = [
  { product: 'anchor', stars: 5, text: 'Held all night in a force seven.' },
  { product: 'compass', stars: 5, text: 'Settles quickly, even in a chop.' },
  { product: 'lifebuoy', stars: 4, text: 'Never needed it. Looks ready.' },
  { product: 'lantern', stars: 4, text: 'A warm light that the wind cannot find.' },
  { product: 'wheel', stars: 5, text: 'Too handsome for my boat.' },
  { product: 'sail', stars: 3, text: 'Well cut, but bring your own wind.' },
];

export function reviews(): Routes {
  const invitations = new Ledger<number>();
  const books = { invitations: 0 };
  let freeAtMs = 0;
  return {
    // Its database runs one query at a time, about 16 a second, so one noisy tenant can overload it.
    'GET /reviews': async () => {
      const nowMs = performance.now();
      if (freeAtMs - nowMs > MAX_BACKLOG_MS) throw new Refusal(503, 'The database is too busy.');
      freeAtMs = Math.max(freeAtMs, nowMs) + QUERY_MS;
      await sleep(freeAtMs - nowMs);
      return json(REVIEWS);
    },
    // An event may come twice, and the customer is still asked for a review once.
    'POST /events/order-placed': (request) =>
      json({ invitation: invitations.once(request, () => ++books.invitations) }),
    'GET /books': () => json(books),
  };
}
