import type { Outputs } from '../api/trpc.ts';

export type Limiter = Outputs['limits']['list']['limiters'][number];

export const KIND_LABELS: Record<Limiter['kind'], string> = {
  'rate-limit': 'Rate limit',
  bulkhead: 'Bulkhead',
  'adaptive-limit': 'Adaptive limit',
  quota: 'Tier quota',
  throttle: 'Throttle',
};

export function describePlace({ service, caller }: Limiter): string {
  return `${service === '*' ? 'each service' : service}${caller ? ` from ${caller}` : ''}`;
}
