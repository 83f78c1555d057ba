import { randomUUID } from 'node:crypto';
import type { Call } from '../client.ts';
import { content, messageOf, type Reply, type Request, type Routes, statusOf } from '../http.ts';
import { frame, home, notice, price } from '../pages/storefront.ts';
import { sessionOf } from './cart.ts';
import type { Product, StockedProduct } from './catalog.ts';
import type { Order } from './orders.ts';
import type { Review } from './reviews.ts';

export function storefront(call: Call, controlUrl: string): Routes {
  const page = (main: string, status = 200) => content('text/html', frame(main, controlUrl), status);

  /** Gives a newcomer a session, and turns a failure into a page. */
  const visit = (failure: string, handler: (request: Request) => Promise<Reply>) => async (request: Request) => {
    const cookie = `session=${sessionOf(request) ?? randomUUID()}`;
    const reply = await handler({ ...request, headers: { ...request.headers, cookie } }).catch((error: unknown) =>
      page(notice('bad', failure, messageOf(error)), statusOf(error)),
    );
    return { ...reply, headers: { ...reply.headers, 'set-cookie': `${cookie}; Path=/; HttpOnly; SameSite=Lax` } };
  };

  async function addChosenProduct(request: Request) {
    const product = new URLSearchParams(request.body).get('product');
    if (product) await call(request, 'cart', 'POST /cart', { product });
  }

  return {
    // Like many real pages, this one fails when any of its parts does.
    'GET /': visit('The shop is not available', async (request) => {
      const [products, reviews, cart] = await Promise.all([
        call<StockedProduct[]>(request, 'catalog', 'GET /products'),
        call<Review[]>(request, 'reviews', 'GET /reviews'),
        call<Product[]>(request, 'cart', 'GET /cart'),
      ]);
      return page(home(products, reviews, cart));
    }),
    'POST /cart': visit('We could not add that', async (request) => {
      await addChosenProduct(request);
      return { status: 303, headers: { location: '/' }, body: '' };
    }),
    'POST /checkout': visit('We could not take your order', async (request) => {
      await addChosenProduct(request);
      const order = await call<Order>(request, 'orders', 'POST /orders');
      return page(notice('good', 'Thank you for your order', `Order ${order.id}, ${price(order.cents)}.`));
    }),
  };
}
