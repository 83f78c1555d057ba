import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer as createHttp2Server } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { call, open, openHttp2, whole } from '../testing/call.ts';
import { TestMesh, until } from '../testing/test-mesh.ts';

const sha = (bytes) => createHash('sha256').update(bytes).digest('hex');

async function settled(count) {
  for (let before = -1; before !== count(); await sleep(150)) before = count();
}

/** Every way through the mesh must behave as the direct call does. */
const WAYS = ['http1', 'http2'].flatMap((protocol) =>
  ['direct', 'one agent', 'two agents', 'ingress'].map((way) => ({ protocol, way })),
);

describe.for(WAYS)('$protocol, $way', ({ protocol, way }) => {
  const opener = protocol === 'http2' ? openHttp2 : open;

  async function serve(handle) {
    const mesh = await TestMesh.start();
    const app = protocol === 'http2' ? await mesh.listen(createHttp2Server(handle)) : await mesh.app(handle);
    let { port } = app;
    if (way === 'one agent') await mesh.server.list('app', port);
    else if (way !== 'direct') port = (await mesh.agent('app', ['--app', port, '--ingress', 0])).ports.ingress;
    if (way.includes('agent')) port = (await mesh.agent('caller')).ports.outbound;
    return {
      open: (options = {}) => opener(port, { host: 'app', ...options }),
      call: (options = {}) => call(port, { host: 'app', ...options }, opener),
    };
  }

  test('methods, targets, statuses and bodies pass unchanged', async () => {
    const app = await serve(async (request, response) => {
      const digest = sha(await buffer(request));
      response.writeHead(Number(request.headers['x-status'])).end(`${request.method} ${request.url} ${digest}`);
    });
    const cases = [
      ['GET', '/a%2Fb?x=%20&y', 200, 0],
      ['GET', '//a', 404, 0],
      ['GET', '/a/../b', 500, 0],
      ['POST', '/', 201, 0],
      ['POST', '/', 418, 10],
      ['POST', '/', 200, 10],
      ['PUT', '/', 301, 70_000],
      ['DELETE', '/', 200, 10],
      ['PATCH', '/', 599, 3_000_000],
      ['PROPFIND', '/', 207, 10],
      ['OPTIONS', '*', 200, 0],
    ];
    for (const [method, path, status, size] of cases) {
      const body = randomBytes(size);
      const headers = { 'x-status': status, ...(size && { 'content-length': size }) };
      const reply = await app.call({ method, path, headers, body: size ? body : undefined });
      expect([reply.status, reply.text]).toEqual([status, `${method} ${path} ${sha(body)}`]);
    }
  });

  test('repeated, empty, long and non-ASCII headers pass both ways', async () => {
    const sent = { 'x-twice': ['a', 'b'], 'x-empty': '', 'x-long': 'x'.repeat(30_000), 'x-latin': 'caf\xe9' };
    const returned = { ...sent, 'set-cookie': ['a=1', 'b=2'], 'content-disposition': 'inline; filename="caf\xe9"' };
    if (protocol === 'http2') delete sent['x-empty'] && delete returned['x-empty'];
    let seen;
    const app = await serve((request, response) => {
      seen = request.headers;
      request.resume().on('end', () => response.writeHead(200, returned).end(Buffer.from('ok')));
    });
    for (const streamed of [false, true]) {
      const opened = app.open({ method: streamed ? 'POST' : 'GET', headers: sent });
      if (streamed) opened.request.write(Buffer.from('x'));
      opened.end();
      const reply = await whole(opened);
      expect(seen).toMatchObject({ ...sent, 'x-twice': 'a, b' });
      expect(reply.headers).toMatchObject({ ...returned, 'x-twice': 'a, b' });
      expect(reply.rawHeaders.filter((text) => /^set-cookie$/i.test(text))).toHaveLength(2);
    }
  });

  test('both bodies stream at once, and end with their trailers', async () => {
    const app = await serve((request, response) => {
      response.writeHead(200, { trailer: 'x-echo' });
      request.on('data', (chunk) => response.write(chunk));
      request.on('end', () => {
        response.addTrailers({ 'x-echo': request.trailers['x-sum'] });
        response.end();
      });
    });
    const opened = app.open({ method: 'POST', headers: { trailer: 'x-sum' } });
    opened.request.write('one');
    const reply = await opened.reply;
    let text = '';
    reply.body.on('data', (chunk) => (text += chunk));
    await until(() => text === 'one');
    opened.request.write('two');
    await until(() => text === 'onetwo');
    opened.end(undefined, { 'x-sum': '6' });
    await once(reply.body, 'end');
    expect(reply.trailers()).toMatchObject({ 'x-echo': '6' });
  });

  test('a quiet event stream shows its head at once, and each event as it comes', async () => {
    let stream;
    const app = await serve((_, response) => {
      stream = response.writeHead(200, { 'content-type': 'text/event-stream', 'x-latin': 'caf\xe9' });
      if (protocol === 'http1') response.write('', 'latin1');
    });
    const opened = app.open();
    opened.end();
    const reply = await opened.reply;
    expect(reply.headers['x-latin']).toBe('caf\xe9');
    stream.write('data: 1\n\n');
    expect(String(await once(reply.body, 'data'))).toBe('data: 1\n\n');
    opened.abort();
    await once(stream, 'close');
  });

  test('a large reply arrives whole, and waits for a reader that has stopped', async () => {
    const chunk = randomBytes(1 << 20);
    let written = 0;
    const app = await serve(async (_, response) => {
      for (; written < 100; written++) if (!response.write(chunk)) await once(response, 'drain');
      response.end();
    });
    const opened = app.open();
    opened.end();
    const reply = await opened.reply;
    await settled(() => written);
    expect(written).toBeLessThan(70);
    const [got, wanted] = [createHash('sha1'), createHash('sha1')];
    for await (const piece of reply.body) got.update(piece);
    for (let i = 0; i < 100; i++) wanted.update(chunk);
    expect(got.digest('hex')).toBe(wanted.digest('hex'));
  });

  test('a large upload waits for an app that is not reading', async () => {
    let request;
    const app = await serve((incoming) => (request = incoming.on('error', () => {})));
    const opened = app.open({ method: 'PUT' });
    const chunk = Buffer.alloc(1 << 20);
    let written = 0;
    const writeOn = () => written++ < 100 && opened.request.write(chunk, writeOn);
    writeOn();
    await until(() => request);
    await settled(() => written);
    expect(written).toBeLessThan(70);
    opened.abort();
  });

  test('replies with no body keep their status and length, and the next reply is intact', async () => {
    const app = await serve((request, response) => {
      const status = Number(request.url.slice(1));
      response
        .writeHead(status, status === 204 ? {} : { 'content-length': 5 })
        .end(status === 200 ? 'hello' : undefined);
    });
    for (const [method, status, length] of [
      ['HEAD', 200, '5'],
      ['GET', 304, '5'],
      ['GET', 204, undefined],
    ]) {
      const reply = await app.call({ method, path: `/${status}` });
      expect([reply.status, reply.headers['content-length'], reply.text]).toEqual([status, length, '']);
      expect((await app.call({ path: '/200' })).text).toBe('hello');
    }
  });

  test('a reply that breaks off is never taken for a whole one', async () => {
    let breakOff;
    const app = await serve((_, response) => {
      response.write('part');
      breakOff = () => response.destroy(new Error('crash'));
    });
    const opened = app.open();
    opened.end();
    const reply = await opened.reply;
    const rest = buffer(reply.body);
    breakOff();
    await expect(rest).rejects.toThrow();
  });

  test('a request that breaks off is never taken for a whole one', async () => {
    let seen;
    const app = await serve((request) => (seen = request.on('error', () => {})));
    const opened = app.open({ method: 'POST' });
    opened.request.write('part');
    await until(() => seen);
    const closed = new Promise((resolve) => seen.resume().on('close', resolve));
    opened.abort();
    await closed;
    expect(seen.aborted).toBe(true);
  });

  test('Expect: 100-continue gets one 100, and the whole body arrives', async () => {
    const app = await serve(async (request, response) => response.end(sha(await buffer(request))));
    const body = randomBytes(500_000);
    const opened = app.open({ method: 'PUT', headers: { expect: '100-continue', 'content-length': body.length } });
    let continues = 0;
    opened.request.on('continue', () => ++continues === 1 && opened.end(body));
    expect([(await whole(opened)).text, continues]).toEqual([sha(body), 1]);
  });

  test('an app that answers first still gets the rest of the upload', async () => {
    let received;
    const app = await serve((request, response) => {
      received = buffer(request);
      response.writeHead(202).end();
    });
    const opened = app.open({ method: 'POST' });
    opened.request.write('early ');
    expect((await opened.reply).status).toBe(202);
    opened.end('late');
    expect(String(await received)).toBe('early late');
  });

  test('early hints come before the reply', async () => {
    const app = await serve((_, response) => {
      response.writeEarlyHints({ link: '</a.css>; rel=preload' });
      response.end('ok');
    });
    const opened = app.open();
    const hint = once(opened.request, protocol === 'http2' ? 'headers' : 'information');
    opened.end();
    expect((await whole(opened)).text).toBe('ok');
    expect(JSON.stringify(await hint)).toContain('</a.css>; rel=preload');
  });
});
