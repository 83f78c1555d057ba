import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LABEL_SIZE, layOut, linkId, NODE_SIZE } from './layout.ts';

const services = 'abcdefgh'.split('');
const service = fc.constantFrom(...services);
const links = fc.uniqueArray(fc.record({ caller: service, service }), { selector: linkId, maxLength: 14 });
const settings = { seed: 7, numRuns: 60 };

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

test('no service or label covers another, even with cycles and calls to self', () => {
  fc.assert(
    fc.property(links, (some) => {
      const { corners, routes } = layOut(services, some);
      const labels = [...routes.values()].map(({ labelCentre: { x, y } }) => ({
        x: x - LABEL_SIZE.width / 2,
        y: y - LABEL_SIZE.height / 2,
        ...LABEL_SIZE,
      }));
      const boxes = [...[...corners.values()].map((corner) => ({ ...corner, ...NODE_SIZE })), ...labels];
      expect(boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b)))).toEqual([]);
    }),
    settings,
  );
});

test('the same topology in another order gives the same map', () => {
  fc.assert(
    fc.property(links, (some) => {
      expect(layOut(services.toReversed(), some.toReversed())).toEqual(layOut(services, some));
    }),
    settings,
  );
});
