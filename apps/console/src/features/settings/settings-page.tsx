'use client';
import { Page } from '../../ui/page.tsx';
import { useSession } from '../api/session.ts';
import { AccountSection } from './account-section.tsx';
import { TokensSection } from './tokens-section.tsx';
import { UsersSection } from './users-section.tsx';

export function SettingsPage() {
  const { user, role } = useSession();
  return (
    <Page
      title="Settings"
      lead="Viewers look. Operators also change policies and overrides. Admins also manage users and tokens."
    >
      {user && <AccountSection user={user} />}
      {role === 'admin' && (
        <>
          <UsersSection />
          <TokensSection />
        </>
      )}
    </Page>
  );
}
