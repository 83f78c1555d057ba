import { useMutation } from '@tanstack/react-query';
import { ExternalLink, LogOut } from 'lucide-react';
import { useToast } from '../../ui/toast.tsx';
import { postAuth, useSession } from '../api/session.ts';
import { Logo } from './logo.tsx';
import { Navigation } from './navigation.tsx';

export function Sidebar() {
  const { user, name, role, demoUrl } = useSession();
  const toast = useToast();
  const signOut = useMutation({
    mutationFn: () => postAuth('sign-out', {}).then(() => window.location.assign('/sign-in')),
    onError: ({ message }) => toast({ tone: 'bad', title: 'You are still signed in', lines: [message] }),
  });
  return (
    <header className="flex shrink-0 bg-hull p-1.5 text-on-hull **:outline-brass max-md:flex-wrap max-md:items-center md:w-48 md:flex-col md:overflow-y-auto">
      <div className="px-3 text-bright max-md:grow md:py-4">
        <Logo />
      </div>
      <Navigation />
      <div className="flex items-center gap-x-3 px-1 md:mt-auto md:flex-col md:items-stretch">
        {demoUrl && (
          <a
            href={demoUrl}
            target="_blank"
            rel="noreferrer"
            className="flex items-center gap-2.5 py-2 hover:text-bright md:px-2.5"
          >
            <ExternalLink className="size-4" /> Demo shop
          </a>
        )}
        <div className="flex items-center justify-between border-bright/10 md:mt-1 md:border-t md:py-2 md:pl-2.5">
          <p className="min-w-0 leading-tight max-md:hidden">
            <span className="block truncate font-medium text-bright">{user?.name ?? name}</span>
            <span className="text-xs">{role === 'viewer' ? 'viewer, read only' : role}</span>
          </p>
          <button
            type="button"
            aria-label="Sign out"
            title="Sign out"
            onClick={() => signOut.mutate()}
            className="rounded-md p-2.5 hover:text-bright"
          >
            <LogOut className="size-4" />
          </button>
        </div>
      </div>
    </header>
  );
}
