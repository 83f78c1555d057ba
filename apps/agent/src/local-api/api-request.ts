import type { IncomingMessage, ServerResponse } from 'node:http';
import { isTenantId } from '@ballast/shared/policies/fields';
import { LARGEST_BODY_BYTES } from '@ballast/shared/protocol/body-limits';
import { KEY_ADVICE, KEY_HEADER, readKey } from '@ballast/shared/protocol/idempotency-key';
import type { Refusal } from '@ballast/shared/protocol/work';

const CONTEXT_HEADERS = ['traceparent', 'tracestate', 'baggage', 'x-request-id', 'ballast-priority'];

/** Thrown by a route to answer with an error. */
export class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.detail);
  }
}

export function badRequest(detail: string): Refused {
  return new Refused({ status: 400, reason: 'bad-request', detail });
}

/** One request to the local API. What is malformed throws `Refused`. */
export class ApiRequest {
  constructor(
    private readonly incoming: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly params: Record<string, string>,
  ) {}

  /** The part of the path that the route writes in capitals. */
  param(name: string): string {
    try {
      return decodeURIComponent(this.params[name] ?? '');
    } catch {
      throw badRequest(`The ${name} in the path has a % that starts no escape. Write % itself as %25.`);
    }
  }

  query(name: string): string | undefined {
    return new URLSearchParams(/\?.*/.exec(this.incoming.url ?? '')?.[0]).get(name) ?? undefined;
  }

  header(name: string): string | undefined {
    return this.incoming.headers[name]?.toString();
  }

  tenantIn(header: string): string | undefined {
    const tenant = this.header(header) || undefined;
    if (tenant === undefined || isTenantId(tenant)) return tenant;
    throw badRequest(`${header} must have one value, of up to 128 letters, digits and _ . @ : | + = -`);
  }

  get idempotencyKey(): string | undefined {
    const values = this.incoming.headersDistinct[KEY_HEADER];
    const key = values && readKey(values);
    if (values && key === undefined) throw badRequest(KEY_ADVICE);
    return key;
  }

  /** The headers that every delivery carries on. */
  get context(): string[] {
    return CONTEXT_HEADERS.flatMap((name) => {
      const value = this.header(name);
      return value === undefined ? [] : [name, value];
    });
  }

  /** Refuses an announced length before it reads a byte. */
  body(limitBytes = LARGEST_BODY_BYTES): Promise<Buffer> {
    const { incoming } = this;
    const tooLarge = () =>
      new Refused({
        status: 413,
        reason: 'too-large',
        detail: `The body is too large: no setting allows more than ${limitBytes} bytes.`,
      });
    if (Number(this.header('content-length')) > limitBytes) return Promise.reject(tooLarge());
    if (this.header('expect') !== undefined) this.response.writeContinue();
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      const take = (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes <= limitBytes) return void chunks.push(chunk);
        // The rest is read and dropped, so that the refusal is not lost to a reset.
        incoming.off('data', take);
        reject(tooLarge());
      };
      incoming.on('data', take).on('end', () => resolve(Buffer.concat(chunks)));
      incoming.on('error', () => reject(badRequest('The body broke off.')));
    });
  }
}
