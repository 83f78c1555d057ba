import {
  Boxes,
  Building2,
  Gauge,
  KeyRound,
  ListChecks,
  Mails,
  ScrollText,
  Settings,
  SlidersHorizontal,
  ToggleLeft,
  Waypoints,
  Zap,
} from 'lucide-react';
import Link from 'next/link';
import { usePathname } from 'next/navigation';

const PAGES = [
  { href: '/', label: 'Map', icon: Waypoints },
  { href: '/services', label: 'Services', icon: Boxes },
  { href: '/switches', label: 'Switches', icon: ToggleLeft },
  { href: '/breakers', label: 'Breakers', icon: Zap },
  { href: '/limits', label: 'Limits', icon: Gauge },
  { href: '/tenants', label: 'Tenants', icon: Building2 },
  { href: '/messages', label: 'Messages', icon: Mails },
  { href: '/sagas', label: 'Sagas', icon: ListChecks },
  { href: '/keys', label: 'Keys', icon: KeyRound },
  { href: '/policies', label: 'Policies', icon: SlidersHorizontal },
  { href: '/audit', label: 'Audit log', icon: ScrollText },
  { href: '/settings', label: 'Settings', icon: Settings },
];

export function Navigation() {
  const section = `/${usePathname().split('/')[1]}`;
  return (
    <nav
      aria-label="Pages"
      className="p-1 max-md:order-last max-md:grid max-md:w-full max-md:grid-cols-6 md:flex md:flex-col md:gap-0.5"
    >
      {PAGES.map(({ href, label, icon: Icon }) => (
        <Link
          key={href}
          href={href}
          aria-current={href === section ? 'page' : undefined}
          className="group flex shrink-0 items-center rounded-md py-2 font-medium max-md:py-1.5 max-md:flex-col max-md:gap-0.5 max-md:px-1 max-md:text-[11px] md:gap-2.5 md:px-2.5 hover:text-bright aria-[current]:bg-bright/10 aria-[current]:text-bright"
        >
          <Icon className="size-4 group-aria-[current]:text-brass" />
          {label}
        </Link>
      ))}
    </nav>
  );
}
