import { expect, test } from 'vitest';
import { routeShape } from './route-shape.ts';

test('a shape keeps words and versions, and is short enough for a report whatever the path', () => {
  expect(routeShape('/api/v2/orders/17/lines?a=1')).toBe('/api/v2/orders/:id/*');
  expect(routeShape(`/${'v1'.repeat(40)}`.repeat(4))).toBe('/:id/:id/:id/:id');
});
