import type { Quota } from '@ballast/shared/algorithms/limits/rate-limiter';
import { PRIORITIES, type Priority } from '@ballast/shared/algorithms/limits/ticket';
import { type KeySource, parseKeySource } from '@ballast/shared/policies/key-source';
import type { Call } from '../../pipeline/call.ts';
import type { LocalReply } from '../../pipeline/local-reply.ts';
import type { Bucket, Buckets, RateTerms } from './buckets.ts';

/** With more calls left than this, no caller needs to be told, and the headers would only cost time. */
const WORTH_TELLING_BELOW = 1000;

export interface RateRuleOptions {
  terms: RateTerms;
  /** The rate as people wrote it. */
  rate: string;
  refusal: LocalReply;
  privilegedFrom?: Priority | undefined;
  isShadow?: boolean;
}

/** Rounded up, but not for an error in the last digit. */
const seconds = (ms: number) => Math.ceil(Math.round(ms) / 1000);

/** One rate as a route applies it: a policy's, a tier's quota or a throttle. */
export class RateRule {
  readonly quota: Quota;
  readonly refusal: LocalReply;
  readonly isShadow: boolean;
  readonly why: string;
  private readonly per: KeySource | undefined;
  private readonly privileged: readonly Priority[];
  private readonly label: string;
  private readonly policyHeader: string;

  constructor(
    readonly buckets: Buckets,
    { terms, rate, refusal, privilegedFrom, isShadow = false }: RateRuleOptions,
  ) {
    buckets.configure(terms);
    buckets.meter.isShadow = this.isShadow = isShadow;
    this.quota = terms.quota;
    this.refusal = refusal;
    this.why = `over ${rate}${terms.per ? ` per ${terms.per}` : ''}`;
    this.per = terms.per === undefined ? undefined : parseKeySource(terms.per);
    this.privileged = privilegedFrom ? PRIORITIES.slice(0, PRIORITIES.indexOf(privilegedFrom) + 1) : [];
    const { kind, name } = buckets.meter.name;
    this.label = `"${kind === 'rate-limit' ? name : kind}"`;
    // The header takes whole numbers only, so 0.5/s reads as one call in two seconds.
    const { count, periodMs } = terms.quota.rate;
    const windowS = seconds(Math.max(periodMs, periodMs / count));
    this.policyHeader = `${this.label};q=${Math.max(1, Math.round((count * windowS * 1000) / periodMs))};w=${windowS}`;
  }

  offer(call: Call, now: number): Bucket {
    return this.buckets.offer((this.per && call.read(this.per)) ?? '', now);
  }

  isPrivileged(call: Call): boolean {
    return this.privileged.length > 0 && this.privileged.includes(call.priority);
  }

  /** The fields of draft-ietf-httpapi-ratelimit-headers. A fleet's remainder is estimated from this agent's part. */
  tellAllowance(call: Call, bucket: Bucket): void {
    const remaining = Math.floor(bucket.remaining / bucket.share);
    call.pressure = Math.max(call.pressure, bucket.pressure);
    if (remaining < WORTH_TELLING_BELOW) this.tell(call, remaining, seconds(bucket.resetMs));
  }

  tellRefusal(call: Call, bucket: Bucket): void {
    const waitS = Math.max(1, seconds(bucket.waitMs));
    this.tell(call, 0, waitS);
    if (this.refusal.status >= 400) call.addReplyHeader('retry-after', String(waitS));
  }

  private tell(call: Call, remaining: number, resetS: number): void {
    call.addReplyHeader('ratelimit-policy', this.policyHeader);
    call.addReplyHeader('ratelimit', `${this.label};r=${remaining};t=${resetS}`);
  }
}
