import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import '../ui/theme.css';

export const metadata: Metadata = { title: { default: 'Ballast', template: '%s · Ballast' } };

export default function RootLayout({ children }: { children: ReactNode }) {
  return (
    <html lang="en">
      <body>{children}</body>
    </html>
  );
}
