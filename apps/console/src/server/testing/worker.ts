import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { KIND_NAMES } from '@ballast/shared/policies/kinds';
import { LINK_PATH, LINK_VERSION } from '@ballast/shared/protocol/link';
import type { AgentWork, Delivery, DeliveryResult, InputOf, Operation, OutputOf } from '@ballast/shared/protocol/work';
import { serverWork } from '@ballast/shared/protocol/work';
import { FrameWriter, readFrame } from '@ballast/shared/protocol/work-frames';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { serve, type usePostgres } from './mesh.ts';

type Server = Awaited<ReturnType<typeof serve>>;
export type Seen = Omit<Delivery, 'headers'> & { headers: Record<string, string>; text: string; at: number };
type Handler = (seen: Seen) => number | DeliveryResult | Promise<number | DeliveryResult>;

export const json = (value: unknown) => Buffer.from(JSON.stringify(value));

export function reply(status: number, body: Uint8Array = Buffer.alloc(0), headers: string[] = []): DeliveryResult {
  return { type: 'delivered', status, headers, body };
}

/** A scripted agent on a real link. With a handler it has a healthy app. A refusal rejects with its fields. */
export async function joinWorker(
  server: Server,
  service: string,
  handler?: Handler,
  { pool = undefined, ...limits } = {},
) {
  const { token } = await server.api.tokens.create.mutate({ agent: service, ...limits });
  const socket = new WebSocket(server.url + LINK_PATH, { headers: { authorization: `Bearer ${token}` } });
  onTestFinished(() => socket.terminate());
  const writer = new FrameWriter<AgentWork>((frame, onWritten) => socket.send(frame, onWritten));
  const asked: { resolve(output: never): void; reject(refusal: object): void }[] = [];
  const seen: Seen[] = [];

  async function deliver(id: number, delivery: Delivery) {
    const pairs = delivery.headers.flatMap((name, i) => (i % 2 ? [] : [[name, delivery.headers[i + 1]]]));
    const text = Buffer.from(delivery.body).toString();
    const call = { ...delivery, headers: Object.fromEntries(pairs), text, at: Date.now() };
    seen.push(call);
    const result = await handler!(call);
    writer.send({ type: 'result', id, result: typeof result === 'number' ? reply(result) : result });
  }
  socket.on('error', () => {});
  socket.on('message', (data: Buffer, isBinary) => {
    if (!isBinary) {
      const { type, document } = JSON.parse(data.toString());
      if (document) socket.send(JSON.stringify({ type: 'ack', document: type, revision: document.revision }));
      return;
    }
    for (const message of readFrame(data).map((value) => serverWork.parse(value))) {
      if (message.type === 'delivery') void deliver(message.id, message.delivery);
      else if (message.type === 'response') asked[message.id].resolve(message.output as never);
      else asked[message.id].reject(message.refusal);
    }
  });

  await once(socket, 'open');
  const id = randomUUID();
  socket.send(
    JSON.stringify({
      type: 'hello',
      link: LINK_VERSION,
      version: '0',
      service,
      instance: id,
      run: id,
      kinds: KIND_NAMES,
    }),
  );
  const endpoint = { id, host: '127.0.0.1', port: 1, weight: 1, pool };
  if (handler) socket.send(JSON.stringify({ type: 'status', endpoint, health: { status: 'passing', detail: '' } }));
  await once(socket, 'message');

  function ask<Op extends Operation>(operation: Op, input: InputOf<Op>): Promise<OutputOf<Op>> {
    writer.send({ type: 'request', id: asked.length, operation: operation.name, input });
    return new Promise((resolve, reject) => asked.push({ resolve, reject }));
  }
  return { socket, seen, ask };
}

/** Two servers on one database, with these policies applied. */
export async function twoServers(postgres: ReturnType<typeof usePostgres>, ...policies: object[]) {
  const url = await postgres.create();
  const [one, two] = await Promise.all([serve(url), serve(url)]);
  const apply = (...documents: object[]) => one.api.policies.apply.mutate({ policies: documents });
  await apply(...policies);
  return { one, two, url, apply };
}
