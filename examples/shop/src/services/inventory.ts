import { fields, json, type Request, type Routes } from '../http.ts';
import { PRODUCTS } from './catalog.ts';

const FULL_SHELF = 60;

export function inventory(): Routes {
  const stock = new Map(PRODUCTS.map(({ id }) => [id, FULL_SHELF]));

  function adjust(request: Request, change: number) {
    for (const id of [fields(request).products].flat().map(String)) {
      const count = stock.get(id);
      // An empty shelf is filled again, so that the demo can run for ever.
      if (count !== undefined) stock.set(id, Math.min(count + change, FULL_SHELF) || FULL_SHELF);
    }
    return json(Object.fromEntries(stock));
  }

  return {
    'GET /stock': () => json(Object.fromEntries(stock)),
    'POST /reserve': (request) => adjust(request, -1),
    'POST /release': (request) => adjust(request, 1),
  };
}
