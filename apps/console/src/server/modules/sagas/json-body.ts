import { isUtf8 } from 'node:buffer';
import { Refused } from '../../gateway/requests.ts';

/** The body as JSON text, unchanged but for a byte order mark. An empty body is null. */
export function jsonOf(body: Uint8Array): string {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(body).trim() || 'null';
    JSON.parse(text);
    return text;
  } catch (error) {
    throw new Refused(400, 'bad-request', `The body must be JSON in UTF-8: ${(error as Error).message}`);
  }
}

/** A step may answer with anything. Other text becomes a JSON string, and other bytes `{"base64": …}`. */
export function resultOf(body: Uint8Array): string {
  try {
    return jsonOf(body);
  } catch {
    const bytes = Buffer.from(body);
    return JSON.stringify(isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') });
  }
}
