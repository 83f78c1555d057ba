import type { IncomingHttpHeaders, IncomingMessage, RequestListener } from 'node:http';
import { text } from 'node:stream/consumers';

const MAX_BODY_BYTES = 64 * 1024;

export interface Request {
  headers: IncomingHttpHeaders;
  query: URLSearchParams;
  body: string;
  /** The part of the path that the route's `*` stands for. */
  rest: string;
}

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** By method and path, such as `GET /products/*`. */
export type Routes = Record<string, (request: Request) => Reply | Promise<Reply>>;

/** An error that is an answer to the caller. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const content = (type: string, body: string, status = 200): Reply => ({
  status,
  headers: { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'no-store' },
  body,
});

export const json = (value: unknown, status = 200): Reply => content('application/json', JSON.stringify(value), status);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
export const statusOf = (error: unknown): number => (error instanceof Refusal ? error.status : 500);

export function fields({ body }: Request): Record<string, unknown> {
  try {
    return { ...(JSON.parse(body) as object) };
  } catch {
    throw new Refusal(400, 'The body must be JSON.');
  }
}

async function route(routes: Routes, incoming: IncomingMessage): Promise<Reply> {
  const { headers, method, url = '' } = incoming;
  const [path = '', query] = url.split('?');
  const restStart = path.lastIndexOf('/') + 1;
  const verb = method === 'HEAD' ? 'GET' : method;
  const handler = routes[`${verb} ${path}`] ?? routes[`${verb} ${path.slice(0, restStart)}*`];
  if (!handler) throw new Refusal(404, `There is no ${method} ${path}.`);
  if (headers['transfer-encoding'] || Number(headers['content-length']) > MAX_BODY_BYTES) {
    throw new Refusal(413, `A body needs a Content-Length of at most ${MAX_BODY_BYTES}.`);
  }
  const body = await text(incoming);
  return handler({ headers, query: new URLSearchParams(query), body, rest: path.slice(restStart) });
}

export function listener(routes: Routes): RequestListener {
  return (incoming, outgoing) => {
    void route(routes, incoming)
      .catch((error: unknown) => json({ detail: messageOf(error) }, statusOf(error)))
      .then(({ status, headers, body }) =>
        outgoing.writeHead(status, { ...headers, 'content-length': Buffer.byteLength(body) }).end(body),
      );
  };
}

export function splitAddress(address: string): { host: string; port: number } {
  const { hostname, port } = new URL(`http://${address}`);
  return { host: hostname, port: Number(port) };
}
