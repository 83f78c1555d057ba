import type { AppRouter } from '@ballast/console/server/router';
import { createTRPCClient, httpLink, TRPCClientError } from '@trpc/client';
import type { inferRouterOutputs } from '@trpc/server';
import { DEFAULT_PORT } from './arguments.ts';
import { findCredential } from './credential.ts';
import { codeOf, messageOf, UsageError } from './errors.ts';

const ANSWER_LIMIT_MS = 30_000;

export type Api = ReturnType<typeof createTRPCClient<AppRouter>>;
export type Answers = inferRouterOutputs<AppRouter>;

/** Calls the server that the environment names. The server's refusals are already worded for people, and pass as they are. */
export async function callServer<Answer>(call: (api: Api) => Promise<Answer>): Promise<Answer> {
  const named = serverUrl();
  const given = process.env.BALLAST_TOKEN?.trim();
  if (given && !/^[\x20-\x7e]+$/.test(given)) {
    throw new UsageError('BALLAST_TOKEN must be one line: the output of `ballast token create`.');
  }
  const credential = given ? undefined : findCredential(named);
  const url = credential?.url ?? named.href.replace(/\/+$/, '');
  const token = given || credential?.token;

  const link = httpLink({
    url: `${url}/trpc`,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    fetch: (address, init) => send(url, address, init as RequestInit),
  });
  try {
    return await call(createTRPCClient<AppRouter>({ links: [link] }));
  } catch (error) {
    if (!(error instanceof TRPCClientError)) throw error;
    if (error.cause instanceof Unreachable) throw error.cause;
    if (!error.data)
      throw new Error(`${url} does not answer as a Ballast server. Check BALLAST_URL.`, { cause: error });
    if (token || error.data.code !== 'UNAUTHORIZED') throw error;
    const advice = 'Set BALLAST_TOKEN to one from `ballast token create --role ROLE`, or from the console.';
    throw new Error(`${url} needs a token. ${advice}`, { cause: error });
  }
}

function serverUrl(): URL {
  const text = process.env.BALLAST_URL?.trim() || `http://127.0.0.1:${DEFAULT_PORT}`;
  if (/^https?:\/\/[^@?#]+$/i.test(text) && URL.canParse(text)) return new URL(text);
  throw new UsageError(
    `BALLAST_URL must be an address such as http://127.0.0.1:${DEFAULT_PORT}, with no password or query.`,
  );
}

class Unreachable extends Error {}

async function send(url: string, address: string | URL | Request, init: RequestInit): Promise<Response> {
  const signal = AbortSignal.timeout(ANSWER_LIMIT_MS);
  // A redirect is not followed, so a token goes only where the user said.
  const response = await fetch(address, { ...init, signal, redirect: 'manual' }).catch((error: Error) => {
    const code = codeOf(error);
    if (signal.aborted || code === 'UND_ERR_SOCKET' || code === 'ECONNRESET') {
      const what = signal.aborted ? `gave no answer in ${ANSWER_LIMIT_MS / 1000} s` : 'closed the connection';
      const doubt = init.method === 'POST' ? ' The change may have been made: see `ballast status`.' : '';
      throw new Unreachable(`The server at ${url} ${what}.${doubt}`);
    }
    const advice = code?.match(/CERT|VERIFY/)
      ? 'For a private certificate authority, set NODE_EXTRA_CA_CERTS.'
      : 'Start it with `ballast up`, or set BALLAST_URL.';
    throw new Unreachable(`Cannot reach the server at ${url} (${code ?? messageOf(error.cause ?? error)}). ${advice}`);
  });
  if (response.headers.get('content-type')?.includes('json')) return response;
  await response.body?.cancel();
  throw new Unreachable(
    `${url} answered ${response.status}, and not as a Ballast server does. Check BALLAST_URL, and any proxy in between.`,
  );
}
