import { isUtf8 } from 'node:buffer';

/** A stored body for the console: as text if it is UTF-8, and otherwise as Base64. */
export function shownBody(body: Uint8Array) {
  const encoding = isUtf8(body) ? ('utf8' as const) : ('base64' as const);
  return { bytes: body.length, encoding, text: Buffer.from(body).toString(encoding) };
}
