import type { IncomingHttpHeaders } from 'node:http';

/**
 * Whether a page from elsewhere made this request. Another port of the same host is elsewhere, although browsers send
 * it the same cookies. Programs send neither header, and hold no cookie that could be borrowed.
 */
export function isCrossSite(headers: IncomingHttpHeaders, publicUrl: string): boolean {
  const { origin, host, 'sec-fetch-site': site } = headers;
  if (site !== undefined) return site !== 'same-origin' && site !== 'none';
  return origin !== undefined && ![new URL(publicUrl).origin, `http://${host}`, `https://${host}`].includes(origin);
}
