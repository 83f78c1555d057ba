export const KEY_HEADER = 'idempotency-key';
export const REPLAYED_HEADER = 'idempotent-replayed';

/** A repeat must have the same values in these, and in the `credentialHeaders` of the route's policies. */
export const CREDENTIAL_HEADERS = ['authorization', 'cookie', 'x-api-key'];

export const KEY_ADVICE = 'An idempotency key is one value of 1 to 255 printable ASCII characters, quoted or not.';

export const isKey = (text: string): boolean => /^[\x20-\x7e]{1,255}$/.test(text);

/** RFC 9651, section 3.3.3. */
const QUOTED = /^"((?:[^"\\]|\\["\\])*)"$/;

/** The key that these values of a header or a field give; undefined unless they all give the same valid one. */
export function readKey(values: string[]): string | undefined {
  const [key, ...others] = values.map((text) => QUOTED.exec(text.trim())?.[1]?.replace(/\\(.)/g, '$1') ?? text.trim());
  return key !== undefined && isKey(key) && others.every((other) => other === key) ? key : undefined;
}
