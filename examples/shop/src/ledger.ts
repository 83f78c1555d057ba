import { Refusal, type Request } from './http.ts';

const MAX_KEYS = 100_000;
const FENCED = Symbol('fenced');

export function keyOf({ headers }: Request, header: 'idempotency-key' | 'ballast-step-key'): string {
  const key = headers[header];
  if (typeof key !== 'string' || key === '') throw new Refusal(400, `The ${header} header is required.`);
  return key;
}

/**
 * What a handler needs to be safe under at-least-once delivery. A real service keeps this in a table with a unique key,
 * and writes it in the same transaction as the work. Here the work is synchronous, so nothing can come between the two.
 */
export class Ledger<Entry> {
  readonly #entries = new Map<string, Entry | typeof FENCED>();

  /** Does the work the first time that its key comes. A repeat gets the same entry. */
  once(request: Request, work: () => Entry): Entry {
    const key = keyOf(request, 'idempotency-key');
    const known = this.#entries.get(key);
    if (known === FENCED) throw new Refusal(409, 'This step has been compensated.');
    return known ?? this.#write(key, work());
  }

  /**
   * Reverses the step that a compensation names, if it ran. A step that timed out may still be on its way, so its key is
   * fenced even when there is nothing to reverse.
   */
  undo(request: Request, reverse: (entry: Entry) => void): void {
    const key = keyOf(request, 'ballast-step-key');
    const known = this.#entries.get(key);
    if (known !== undefined && known !== FENCED) reverse(known);
    this.#write(key, FENCED);
  }

  #write<Value extends Entry | typeof FENCED>(key: string, value: Value): Value {
    this.#entries.set(key, value);
    if (this.#entries.size > MAX_KEYS) this.#entries.delete(this.#entries.keys().next().value ?? '');
    return value;
  }
}
