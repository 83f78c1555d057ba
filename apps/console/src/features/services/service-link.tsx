import Link from 'next/link';

export const serviceHref = (name: string): string => `/services/${encodeURIComponent(name)}`;

export function ServiceLink({ name }: { name: string }) {
  return (
    <Link href={serviceHref(name)} prefetch={false} className="link">
      {name}
    </Link>
  );
}
