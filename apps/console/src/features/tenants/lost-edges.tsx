import { plural } from '@ballast/shared/wording';
import { useQuery } from '@tanstack/react-query';
import { formatShare } from '../../ui/format.ts';
import { Notice } from '../../ui/notice.tsx';
import { useTRPC } from '../api/trpc.ts';
import { ServiceLink } from '../services/service-link.tsx';

const POLL_MS = 3000;
const MAX_LISTED = 20;

/** Warns of apps that do not pass the tenant on. With `service`, only on the edges to and from it. */
export function LostEdges({ windowMs, service }: { windowMs?: number; service?: string }) {
  const { data = [] } = useQuery(useTRPC().tenants.lostEdges.queryOptions({ windowMs }, { refetchInterval: POLL_MS }));
  const edges = data.filter((edge) => service === undefined || edge.caller === service || edge.service === service);
  if (edges.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong className="font-semibold">The tenant is lost on {plural(edges.length, 'edge')}.</strong> Past that point,
      quotas, throttles and pools cannot tell tenants apart. The calling app must forward the tenant’s header.
      <ul aria-label="Edges that lose the tenant" className="mt-1">
        {edges.slice(0, MAX_LISTED).map((edge) => (
          <li key={`${edge.caller}/${edge.service}`}>
            <ServiceLink name={edge.caller} /> → <ServiceLink name={edge.service} />: {formatShare(edge.arriving)} of
            calls arrive with a tenant, and {formatShare(edge.forwarded)} leave with one
          </li>
        ))}
        {edges.length > MAX_LISTED && <li>The rest are on their services’ pages.</li>}
      </ul>
    </Notice>
  );
}
