import { type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { Refusal, type Request, splitAddress } from './http.ts';

const LIMIT_MS = 15_000;

/** These cross a second hop only if the app passes them on. The cookie keeps a session on its cart. */
const FORWARDED = [
  'x-tenant-id',
  'ballast-priority',
  'ballast-deadline-ms',
  'traceparent',
  'tracestate',
  'x-request-id',
  'cookie',
];

/** Sends `line`, such as `GET /products`. Unlike `fetch`, this can set `Host`. */
export async function send(address: string, line: string, headers: OutgoingHttpHeaders = {}, body?: string) {
  const [method, path] = line.split(' ');
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    const outgoing = request({ ...splitAddress(address), method, path, headers, timeout: LIMIT_MS }, resolve);
    outgoing.on('timeout', () => outgoing.destroy(new Error(`${address} did not answer`)));
    outgoing.on('error', reject).end(body);
  });
  return { status: reply.statusCode ?? 0, headers: reply.headers, body: await text(reply) };
}

/** Calls another service on behalf of the request `from`. Rejects unless it succeeds. */
export type Call = <Result>(from: Request, service: string, line: string, body?: object) => Promise<Result>;

function detailOf(body: string): string {
  try {
    return (JSON.parse(body) as { detail?: string }).detail ?? body;
  } catch {
    return body;
  }
}

/** All that the shop knows of the mesh: send the call to the agent, and name the service in `Host`. */
export function callsThrough(outbound: string): Call {
  return async <Result>(from: Request, service: string, line: string, body?: object) => {
    const forwarded = FORWARDED.flatMap((name) => (from.headers[name] ? [[name, from.headers[name]] as const] : []));
    const headers = {
      ...Object.fromEntries(forwarded),
      host: service,
      ...(body && { 'content-type': 'application/json' }),
    };
    const reply = await send(outbound, line, headers, body && JSON.stringify(body));
    if (reply.status < 300) return JSON.parse(reply.body) as Result;

    const reason = reply.headers['ballast-reason'];
    if (reply.status < 500 && !reason) throw new Refusal(reply.status, detailOf(reply.body));
    const status = reason ? `${reply.status} ${String(reason)}` : reply.status;
    throw new Error(`${service} answered ${status}: ${detailOf(reply.body)}`);
  };
}
