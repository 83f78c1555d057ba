import { createContext, use } from 'react';
import type { Outputs } from './trpc.ts';

export type Session = Outputs['session']['me'];

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error('useSession needs the shell around it');
  return session;
}

/** Only decides what to show. The server checks the role on every call. */
export function useCanOperate(): boolean {
  return useSession().role !== 'viewer';
}

export async function postAuth(path: 'sign-in/link' | 'sign-in/email' | 'sign-out', body: object): Promise<void> {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(`/api/auth/${path}`, request).catch(() => undefined);
  if (response?.ok) return;
  const failure = (await response?.json().catch(() => undefined)) as { message?: string } | undefined;
  throw new Error(failure?.message ?? 'The server does not answer. Try again in a moment.');
}
