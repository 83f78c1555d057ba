'use client';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, Suspense, useEffect } from 'react';
import { ToastProvider } from '../../ui/toast.tsx';
import { ApiProvider } from '../api/api-provider.tsx';
import { Loaded } from '../api/loaded.tsx';
import { SessionContext } from '../api/session.ts';
import { errorData, useTRPC } from '../api/trpc.ts';
import { OverridesBanner } from '../overrides/overrides-banner.tsx';
import { Freshness } from './freshness.tsx';
import { Sidebar } from './sidebar.tsx';

const SESSION_POLL_MS = 3000;

/** What surrounds every page but sign-in. */
export function Shell({ children }: { children: ReactNode }) {
  return (
    <ApiProvider>
      <ToastProvider>
        <Suspense>
          <SignedIn>{children}</SignedIn>
        </Suspense>
      </ToastProvider>
    </ApiProvider>
  );
}

function SignedIn({ children }: { children: ReactNode }) {
  const me = useQuery(useTRPC().session.me.queryOptions(undefined, { refetchInterval: SESSION_POLL_MS }));
  const isSignedOut = errorData(me.error)?.code === 'UNAUTHORIZED';
  useEffect(() => {
    if (!isSignedOut) return;
    const { pathname, search } = window.location;
    window.location.replace(`/sign-in?next=${encodeURIComponent(pathname + search)}`);
  }, [isSignedOut]);
  if (isSignedOut) return null;

  return (
    <Loaded query={{ ...me, error: me.data ? null : me.error }}>
      {(session) => (
        <SessionContext value={session}>
          <a href="#main" className="card fixed -top-12 left-2 z-50 px-3 py-2 focus:top-2">
            Skip to the page
          </a>
          <div className="flex min-h-dvh max-md:flex-col md:h-dvh">
            <Sidebar />
            <main id="main" className="relative flex min-w-0 grow flex-col md:overflow-y-auto">
              <Freshness>
                <OverridesBanner />
                {children}
              </Freshness>
            </main>
          </div>
        </SessionContext>
      )}
    </Loaded>
  );
}
