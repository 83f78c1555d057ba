import { stepOf } from '../checkout-step.ts';
import { json, type Routes } from '../http.ts';
import { Ledger } from '../ledger.ts';
import { totalCents } from './cart.ts';
import { PRODUCTS, type Product, productOf } from './catalog.ts';

const FULL_SHELF = 60;

export function inventory(): Routes {
  const reservations = new Ledger<Product[]>();
  const taken: Record<string, number> = {};
  /** `cents` is the price of all that has left the shelves. */
  const books = { orders: 0, cents: 0, taken };

  function move(items: Product[], sign: 1 | -1): Product[] {
    books.orders += sign;
    books.cents += sign * totalCents(items);
    for (const { id } of items) taken[id] = (taken[id] ?? 0) + sign;
    return items;
  }

  // An empty shelf is filled again, so that the demo can run for ever.
  const onShelf = (id: string) => FULL_SHELF - ((taken[id] ?? 0) % FULL_SHELF);

  return {
    'GET /stock': () => json(Object.fromEntries(PRODUCTS.map(({ id }) => [id, onShelf(id)]))),
    'POST /reserve': (request) => {
      const items = reservations.once(request, () => move(stepOf(request).products.map(productOf), 1));
      return json({ reserved: items.length }, 201);
    },
    'POST /release': (request) => {
      reservations.undo(request, (items) => move(items, -1));
      return json({});
    },
    'GET /books': () => json(books),
  };
}
