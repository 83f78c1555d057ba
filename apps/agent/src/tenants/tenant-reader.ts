import { isTenantId } from '@ballast/shared/policies/fields';
import { type KeySource, parseKeySource } from '@ballast/shared/policies/key-source';
import { parsePolicy } from '@ballast/shared/policies/parse-policy';
import type { PolicyOf } from '@ballast/shared/policies/policy';
import type { TenantBook } from '@ballast/shared/tenants/tenant-book';
import type { Sender } from '../doors/mesh-headers.ts';
import { findHeader } from '../message/headers.ts';
import type { Call } from '../pipeline/call.ts';
import { LocalReply, problem } from '../pipeline/local-reply.ts';
import { type TokenVerdict, TokenVerifier } from './token-verifier.ts';

export const USUAL_HEADER = 'x-tenant-id';
/** A JWT's first part is a JSON object in base64. Any other credential is the app's own business. */
const BEARER_JWT = /^bearer +(?=ey)/i;

/**
 * A tenant's policy implies the default tenancy. Otherwise an outsider's header would reach the app, which forwards it,
 * and so choose a pool or a partition at the next hop.
 */
export function tenancyOf({ tenancy, configured }: TenantBook): PolicyOf<'tenancy'> | undefined {
  if (tenancy || configured.size === 0) return tenancy;
  return parsePolicy({ kind: 'tenancy', name: 'default', spec: {} }).policy as PolicyOf<'tenancy'>;
}

/**
 * Finds a call's tenant at the first agent that it meets. Whatever the source, the tenant travels on in one header,
 * which an app forwards to carry it over the next hop:
 *
 *   the app          the token; else that header; else the path or the host
 *   a trusted proxy  the source alone, since a proxy passes its clients' other headers on
 *   an outsider      only a token
 */
export class TenantReader {
  private readonly source: KeySource;
  readonly header: string;
  private readonly verifier: TokenVerifier | undefined;
  private readonly malformed: LocalReply;

  constructor(readonly policy: PolicyOf<'tenancy'>) {
    const { from, jwt } = policy.spec;
    this.source = parseKeySource(from);
    this.header = this.source.source === 'header' ? this.source.argument : USUAL_HEADER;
    this.verifier = jwt && new TokenVerifier(jwt, this.source.argument, policy.name);
    const detail = `${this.header} must have one value, of up to 128 letters, digits and _ . @ : | + = -`;
    this.malformed = problem('bad-request', detail, { policy: policy.name });
  }

  /** Sets the call's tenant, or gives a refusal. It gives a promise only for a token that it has not seen before. */
  identify(call: Call, sender: Sender, isExternal: boolean): LocalReply | undefined | Promise<LocalReply | undefined> {
    const { source, verifier } = this;
    const isBelieved = sender === 'app' || (sender === 'trusted-proxy' && source.source === 'header');
    const stated = this.takeHeader(call, isBelieved);
    if (stated !== undefined && !isTenantId(stated)) return this.malformed;
    // What an app sends to a third party, its path and its token, says nothing of the mesh's tenants.
    if (isExternal) return this.name(call, stated);
    if (!verifier) return this.name(call, stated ?? (sender === 'outsider' ? undefined : this.inAddress(call)));
    const authorization = findHeader(call.request.headers, 'authorization') ?? '';
    const prefix = BEARER_JWT.exec(authorization)?.[0];
    if (!prefix) return this.name(call, stated);
    const verdict = verifier.check(authorization.slice(prefix.length));
    if (verdict instanceof Promise) return verdict.then((each) => this.useToken(call, sender, each, stated));
    return this.useToken(call, sender, verdict, stated);
  }

  /** An app may call with a token of its own, from another issuer, which is no reason to refuse it. */
  private useToken(call: Call, sender: Sender, verdict: TokenVerdict, stated?: string): LocalReply | undefined {
    if (verdict instanceof LocalReply) return sender === 'app' ? this.name(call, stated) : verdict;
    return this.name(call, verdict.tenant ?? stated);
  }

  private name(call: Call, tenant: string | undefined): undefined {
    call.tenant = tenant;
    if (tenant !== undefined) call.request.headers.push(this.header, tenant);
  }

  /** Removes the header, and its spelling with underscores, which some frameworks take for the same. */
  private takeHeader({ request: { headers } }: Call, isBelieved: boolean): string | undefined {
    const { header } = this;
    let stated: string | undefined;
    for (let i = headers.length - 2; i >= 0; i -= 2) {
      if (headers[i]?.length !== header.length) continue;
      const name = (headers[i] as string).toLowerCase();
      if (name !== header && name.replaceAll('_', '-') !== header.replaceAll('_', '-')) continue;
      const [, value] = headers.splice(i, 2);
      if (!isBelieved || name !== header || !value) continue;
      stated = stated === undefined || stated === value ? value : `${value}, ${stated}`;
    }
    return stated;
  }

  private inAddress(call: Call): string | undefined {
    const { source } = this;
    if (source.source === 'header') return undefined;
    const text = source.source === 'path' ? call.read(source) : this.subdomainOf(call);
    return text !== undefined && isTenantId(text) ? text : undefined;
  }

  private subdomainOf({ request, service }: Call): string | undefined {
    const [, label, parent = ''] = /^([^.]+)\.([^:]+?)\.?(?::\d+)?$/.exec(request.authority.toLowerCase()) ?? [];
    const { domain } = this.policy.spec;
    if (domain !== undefined) return parent === domain ? label : undefined;
    // Not a bare domain, an IP address, or the service's own name in the mesh.
    return /^localhost$|\.[a-z][^.]*$/.test(parent) && label !== service && label !== 'www' ? label : undefined;
  }
}
