import { hash } from 'node:crypto';
import { findHeader, findHeaders } from '../../message/headers.ts';
import type { RequestHead } from '../../message/message.ts';

const FORM_TYPE = /^(application\/x-www-form-urlencoded|multipart\/form-data)\s*(;|$)/i;
const BOUNDARY = /^multipart\/.*;\s*boundary=(?:"([^"]+)"|([^\s;]+))/i;

type Request = Pick<RequestHead, 'method' | 'target' | 'headers'>;

/** What must be the same for a call to count as a repeat. The server stores only keyed hashes of these. */
export function fingerprint({ method, target, headers }: Request, body: Buffer, credentials: string[]) {
  const shown = credentials.flatMap((name) => {
    // HTTP/2 may split one Cookie line into several (RFC 9113, section 8.2.3).
    const values = findHeaders(headers, name);
    return values.length > 0 ? [name, values.join('; ')] : [];
  });
  const [, quoted, bare] = BOUNDARY.exec(findHeader(headers, 'content-type') ?? '') ?? [];
  const boundary = quoted ?? bare;
  // A client draws a new boundary each time that it sends the same form.
  const parts = boundary === undefined ? undefined : body.toString('latin1').split(`--${boundary}`);
  return {
    headPrint: hash('sha256', JSON.stringify([method, target, shown]), 'base64url'),
    bodyPrint: hash('sha256', parts ? JSON.stringify(parts) : body, 'base64url'),
  };
}

export function isForm({ headers }: Request): boolean {
  return FORM_TYPE.test(findHeader(headers, 'content-type') ?? '');
}

/** The first of `fields` that the form fills in. Rejects if the form is malformed. */
export async function formValue({ headers }: Request, body: Buffer, fields: string[]): Promise<string | undefined> {
  const type = { 'content-type': findHeader(headers, 'content-type') ?? '' };
  const form = await new Response(body, { headers: type }).formData();
  return fields
    .map((field) => form.get(field))
    .find((value): value is string => typeof value === 'string' && value !== '');
}
