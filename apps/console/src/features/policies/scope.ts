import type { Scope } from '@ballast/shared/policies/policy';
import { plural } from '@ballast/shared/wording';

const MAX_NAMED_TENANTS = 3;

/** Which calls a policy covers, on one line: "storefront → reviews · GET /reviews/*". */
export function describeScope({ service, caller, match = {} }: Omit<Scope, 'mode'>): string {
  const { methods, path, headers = {}, tenants } = match;
  return [
    `${caller ? `${caller} → ` : ''}${service === '*' ? 'all services' : service}`,
    [methods?.join(', '), path].filter(Boolean).join(' '),
    ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`),
    tenants && (tenants.length > MAX_NAMED_TENANTS ? plural(tenants.length, 'tenant') : `for ${tenants.join(', ')}`),
  ]
    .filter(Boolean)
    .join(' · ');
}
