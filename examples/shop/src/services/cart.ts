import type { Call } from '../client.ts';
import { fields, json, Refusal, type Request, type Routes } from '../http.ts';
import type { Product } from './catalog.ts';

const MAX_CARTS = 10_000;
const MAX_ITEMS = 50;

export const sessionOf = ({ headers }: Request): string | undefined =>
  /(?:^|; *)session=([\w-]{1,64})(?:;|$)/.exec(headers.cookie ?? '')?.[1];

export const totalCents = (items: Product[]): number => items.reduce((sum, { cents }) => sum + cents, 0);

export function cart(call: Call): Routes {
  const carts = new Map<string | undefined, Product[]>();
  return {
    'GET /cart': (request) => json(carts.get(sessionOf(request)) ?? []),
    'POST /cart': async (request) => {
      const id = encodeURIComponent(String(fields(request).product));
      const product = await call<Product>(request, 'catalog', `GET /products/${id}`);
      const items = [...(carts.get(sessionOf(request)) ?? []), product];
      if (items.length > MAX_ITEMS) throw new Refusal(409, `A cart holds ${MAX_ITEMS} items.`);
      carts.set(sessionOf(request), items);
      if (carts.size > MAX_CARTS) carts.delete(carts.keys().next().value);
      return json(items);
    },
    'DELETE /cart': (request) => {
      carts.delete(sessionOf(request));
      return json([]);
    },
  };
}
