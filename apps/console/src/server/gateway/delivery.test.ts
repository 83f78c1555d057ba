import { expect, test } from 'vitest';
import { type Answer, Delivery } from './delivery.ts';

function setUp() {
  const writes: { text: string; finish(): void }[] = [];
  const answers: Answer[] = [];
  const socket = { send: (json: Buffer, finish = () => {}) => void writes.push({ text: json.toString(), finish }) };
  const delivery = new Delivery(socket, (answer) => answers.push(answer));
  const offer = (text: string, revision: number) =>
    delivery.offer({ revision, fingerprint: text, message: Buffer.from(text) }, revision);
  return { writes, answers, delivery, offer };
}

test('only the newest edition waits behind a slow write', () => {
  const { writes, offer } = setUp();
  offer('one', 1);
  offer('two', 2);
  offer('three', 3);
  writes[0].finish();
  expect(writes.map((write) => write.text)).toEqual(['one', 'three']);
});

test('an unchanged document carries its answer forward, but only once it has one', () => {
  const { writes, answers, delivery, offer } = setUp();
  offer('one', 1);
  offer('one', 2);
  expect(answers).toEqual([]);
  delivery.acknowledge({ revision: 1, refused: 'no' });
  expect(answers.at(-1)).toEqual({ revision: 2, refused: 'no' });
  expect(writes).toHaveLength(1);
});

test('an answer for a revision that was not sent counts for nothing', () => {
  const { answers, delivery, offer } = setUp();
  offer('one', 1);
  expect(delivery.acknowledge({ revision: 9 })).toBe(false);
  expect(answers).toEqual([]);
});
