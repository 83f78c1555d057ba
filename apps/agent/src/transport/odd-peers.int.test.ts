/** Apps and clients whose habits are legal or common, and work when they meet directly. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { exchangeRaw, inTurn } from '../testing/call.ts';
import { TestMesh } from '../testing/test-mesh.ts';

async function callerOf(mesh, port) {
  await mesh.agent('app', ['--app', port]);
  return mesh.agent('caller');
}

/** In a process of its own, so that its close can come between two of the agent's writes. */
const REFUSES_UPLOADS = `
  const server = require('node:net').createServer((socket) => {
    const reply = 'HTTP/1.1 413 Too Large\\r\\ncontent-length: 2\\r\\nconnection: close\\r\\n\\r\\nno';
    socket.on('error', () => {}).once('data', () => socket.write(reply, () => socket.destroy()));
  });
  server.listen(0, '127.0.0.1', () => console.log(String(server.address().port)));`;

test('an app that refuses a large upload and closes at once is heard', async () => {
  const mesh = await TestMesh.start();
  const app = spawn(process.execPath, ['-e', REFUSES_UPLOADS]);
  mesh.closers.push(() => app.kill());
  const caller = await callerOf(mesh, Number(await once(app.stdout, 'data')));
  const body = Buffer.alloc(8_000_000);
  const replies = await inTurn(20, () => caller.call('app', { method: 'POST', body }));
  expect(new Set(replies.map(({ status, text }) => `${status} ${text}`))).toEqual(new Set(['413 no']));
});

test.each(['utf8', 'latin1'])('a reason phrase in %s does not lose the reply', async (encoding) => {
  const mesh = await TestMesh.start();
  const reply = Buffer.from(
    'HTTP/1.1 404 Não há — nada\r\ncontent-length: 2\r\n\r\nno'.replace('—', encoding === 'utf8' ? '—' : '-'),
    encoding,
  );
  const app = await mesh.listen(createServer((socket) => socket.on('data', () => socket.write(reply))));
  const caller = await callerOf(mesh, app.port);
  expect(await caller.call('app')).toMatchObject({ status: 404, text: 'no' });
});

test('an offer to upgrade to TLS, which Apache HttpClient makes, is ignored and keeps its connection', async () => {
  const mesh = await TestMesh.start();
  const app = await mesh.app();
  const caller = await callerOf(mesh, app.port);
  const reply = await caller.call('app', { headers: { connection: 'Upgrade', upgrade: 'TLS/1.2' } });
  expect([reply.text, reply.headers.connection, app.requests[0].headers.upgrade]).toEqual([
    'ok',
    'keep-alive',
    undefined,
  ]);
});

test('Expect with an empty body gets its 100, for which Java’s client waits', async () => {
  const mesh = await TestMesh.start();
  const caller = await callerOf(mesh, (await mesh.app()).port);
  const request =
    'POST / HTTP/1.1\r\nhost: app\r\nexpect: 100-Continue\r\ncontent-length: 0\r\nconnection: close\r\n\r\n';
  expect(await exchangeRaw(caller.ports.outbound, request)).toMatch(/^HTTP\/1.1 100 Continue\r\n\r\nHTTP\/1.1 200 /);
});
