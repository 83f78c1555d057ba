import { expect, test } from 'vitest';
import { neighbourhood, topologyOf } from './topology.ts';

function mapOf(...pairs) {
  const names = [...new Set(pairs.flatMap((pair) => pair.split('>')))];
  return {
    nodes: names.map((name) => ({ name, health: 'healthy', stats: { calls: 5 } })),
    edges: pairs.map((pair) => ({ caller: pair[0], service: pair[2] })),
  };
}

test('a pause in traffic keeps the edge, and old figures are not shown as current', () => {
  const earlier = mapOf('a>b', 'b>c');
  const { services, links } = topologyOf(mapOf('a>b'), earlier);
  expect(links).toEqual(earlier.edges);
  expect(services.at(-1)).toMatchObject({ name: 'c', health: 'unknown', stats: { calls: 0 } });
});

test.each([
  ['d', 'cde'],
  ['', 'abcf'],
  ['gone', 'abcf'],
])('the neighbourhood of "%s" is %s', (selected, names) => {
  const { services } = neighbourhood(topologyOf(mapOf('a>b', 'b>c', 'c>d', 'd>e', 'b>f'), undefined), selected);
  expect(services.map(({ name }) => name).join('')).toBe(names);
});
