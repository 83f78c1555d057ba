import { problem } from '../../pipeline/local-reply.ts';

/** Between agents only: on a request it carries a `KeyMark`, and on a reply `FREED`. */
export const KEY_MARK = 'ballast-key';

/** The serving agent's word that it enforced the key, and has freed it because the app did no work. */
export const FREED = 'freed';

/** What the calling agent says of one attempt at a keyed call. */
export interface KeyMark {
  /** The agent made the key, and the caller sent none. */
  isMade: boolean;
  /**
   * `again` follows a reply that freed the key, and may run only under the key. `ask` follows a lost reply: it may be
   * answered from the store, and never runs.
   */
  turn: 'first' | 'again' | 'ask';
}

export const NOT_ENFORCED = problem('not-ready', 'This instance does not enforce idempotency keys on this route.');

export function writeKeyMark({ isMade, turn }: KeyMark): string {
  return isMade ? `${turn};made` : turn;
}

export function readKeyMark(text: string): KeyMark {
  const [turn, origin] = text.split(';');
  return { isMade: origin === 'made', turn: turn === 'first' || turn === 'again' ? turn : 'ask' };
}

export function isRepeat(mark: KeyMark | undefined): boolean {
  return mark !== undefined && mark.turn !== 'first';
}
