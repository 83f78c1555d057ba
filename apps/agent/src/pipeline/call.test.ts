import { expect, test } from 'vitest';
import { bareRequest } from '../message/message.ts';
import { Call } from './call.ts';

test.for([
  ['192.0.2.7', '192.0.2.7'],
  ['::ffff:192.0.2.7', '::ffff:192.0.2.7'],
  ['2001:DB8:0:1:a:b:c:d', '2001:db8:0:1::/64'],
  ['2001:db8::1:2:3:4:5', '2001:db8:0:1::/64'],
  ['2001:db8::7', '2001:db8:0:0::/64'],
])('the client at %s is limited as %s', ([address, key]) => {
  const call = new Call('serving', bareRequest('GET', 'app', '/'), 'ingress', 'app', address, 0);
  expect(call.read({ source: 'address', argument: '' })).toBe(key);
});
