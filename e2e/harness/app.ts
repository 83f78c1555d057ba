import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type RequestListener, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** A small app in the test's process. `/health` is answered apart, so an app can fail while its check passes. */
export async function startApp(handler: RequestListener = (_, response) => void response.end('ok'), onPort = 0) {
  const server = createServer((incoming, response) => {
    if (incoming.url === '/health') return void response.writeHead(app.healthy ? 200 : 503).end();
    app.requests.push({ method: incoming.method!, url: incoming.url!, headers: incoming.headers });
    app.handler(incoming, response);
  }).listen(onPort, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const app = {
    server,
    port,
    address: `127.0.0.1:${port}`,
    /** Assign to these to break and repair the app. */
    handler,
    healthy: true,
    requests: [] as { method: string; url: string; headers: IncomingHttpHeaders }[],
    async stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return app;
}

export type TestApp = Awaited<ReturnType<typeof startApp>>;

export interface CallOptions {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Buffer;
}

/** One request on a new connection. Unlike `fetch`, it can set Host. */
export async function call(port: number, host: string, path = '/', { method, headers, body }: CallOptions = {}) {
  const outgoing = request({ host: '127.0.0.1', port, path, method, headers: { host, ...headers }, agent: false });
  const [response] = await once(outgoing.end(body), 'response');
  return {
    status: response.statusCode as number,
    headers: response.headers as IncomingHttpHeaders,
    body: await text(response),
  };
}
