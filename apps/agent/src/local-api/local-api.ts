import { createServer, type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import { withoutQuery } from '@ballast/shared/policies/path-rule';
import { isLoopback } from '../config.ts';

export interface Answer {
  status: number;
  type: string;
  body: string;
}

/** By method and path, such as `GET /ready`. */
export type Routes = Record<string, () => Answer>;

export function json(status: number, value: unknown): Answer {
  return { status, type: 'application/json', body: `${JSON.stringify(value, undefined, 2)}\n` };
}

function error(status: number, detail: string): Answer {
  return { ...json(status, { title: STATUS_CODES[status], status, detail }), type: 'application/problem+json' };
}

/** A page in a browser on this machine can reach loopback, directly or through a name that it points there. */
function comesFromWebPage({ headers }: IncomingMessage): boolean {
  const host = URL.parse(`http://${headers.host ?? 'localhost'}`)?.hostname ?? '';
  return headers.origin !== undefined || (headers['sec-fetch-site'] ?? 'none') !== 'none' || !isLoopback(host);
}

/** The admin port is `private`; the metrics port is not. */
export function createApi(routes: Routes, reach: 'private' | 'public'): Server {
  const answerTo = (request: IncomingMessage): Answer => {
    if (reach === 'private' && comesFromWebPage(request)) {
      return error(403, 'The admin port serves programs on this machine, as 127.0.0.1 or localhost, and no web page.');
    }
    const route = routes[`${request.method === 'HEAD' ? 'GET' : request.method} ${withoutQuery(request.url ?? '')}`];
    return route?.() ?? error(404, `This port has: ${Object.keys(routes).join(', ')}.`);
  };
  const server = createServer(
    { requestTimeout: 30_000, headersTimeout: 10_000 },
    (request, response: ServerResponse) => {
      const { status, type, body } = answerTo(request);
      response.writeHead(status, { 'content-type': type, 'content-length': Buffer.byteLength(body) }).end(body);
    },
  );
  server.maxConnections = 10_000;
  return server;
}
