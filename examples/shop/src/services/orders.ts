import type { Call } from '../client.ts';
import { json, Refusal, type Routes } from '../http.ts';
import { totalCents } from './cart.ts';
import type { Product } from './catalog.ts';

export interface Order {
  id: string;
  cents: number;
}

export const orders = (call: Call): Routes => ({
  'POST /orders': async (request) => {
    const items = await call<Product[]>(request, 'cart', 'GET /cart');
    if (items.length === 0) throw new Refusal(409, 'Your cart is empty.');
    const products = items.map(({ id }) => id);
    await call(request, 'inventory', 'POST /reserve', { products });
    const charge = await call<Order>(request, 'payments', 'POST /charges', { cents: totalCents(items) }).catch(
      async (error: unknown) => {
        await call(request, 'inventory', 'POST /release', { products });
        throw error;
      },
    );
    // The customer has paid, so a cart that stays full must not fail the order.
    await call(request, 'cart', 'DELETE /cart').catch(() => {});
    return json({ id: charge.id.slice(0, 8), cents: charge.cents }, 201);
  },
});
