import type { Order } from '../services/orders.ts';
import { notice, price } from './storefront.ts';

export function orderNotice(order: Order): string {
  switch (order.state) {
    case 'placed':
      return notice('good', 'Thank you for your order', `Order ${order.id}, ${price(order.cents)}.`);
    case 'pending':
      return notice(
        'good',
        'We are working on your order',
        `Order ${order.id} is saved. This page keeps itself up to date.`,
      );
    case 'cancelled':
      return notice(
        'bad',
        'We could not complete your order',
        `Order ${order.id} is cancelled, and costs you nothing.`,
      );
  }
}
