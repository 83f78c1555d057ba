import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { FrameWriter, readFrame } from './work-frames.ts';

function writerWithSlowSocket() {
  const writes = [];
  const writer = new FrameWriter((frame, onWritten) => writes.push({ frame, onWritten }));
  return { writer, writes };
}

test('small messages share a frame, and bytes come back as they were', async () => {
  const { writer, writes } = writerWithSlowSocket();
  const messages = [{ id: 1, body: Buffer.from([0, 255]) }, { id: 2 }];
  for (const message of messages) writer.send(message);
  await setImmediate();
  expect(writes.map(({ frame }) => readFrame(frame))).toEqual([messages]);
});

test('the socket gets one large body at a time, so an override never waits behind the rest', async () => {
  const { writer, writes } = writerWithSlowSocket();
  for (const id of [1, 2, 3]) writer.send({ id, body: Buffer.alloc(1024 * 1024) });
  await setImmediate();
  for (const id of [1, 2, 3]) {
    expect(writes).toHaveLength(1);
    const { frame, onWritten } = writes.pop();
    expect(readFrame(frame).map((message) => message.id)).toEqual([id]);
    onWritten();
  }
  expect([writes.length, writer.waitingBytes]).toEqual([0, 0]);
});
