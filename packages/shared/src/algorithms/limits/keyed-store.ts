/**
 * State for each of at most `capacity` keys. Once it is full, a new key looks at eight entries spread over the table
 * and takes the place of the least used:
 *
 *   - at once if that one's usage is 0, since forgetting it loses nothing;
 *   - otherwise within a budget of 200 a second, since forgetting it forgives what it used;
 *   - past the budget, the key shares one overflow state with the other newcomers.
 *
 * Least recently used would let a flood of keys wash out a spent bucket, and so refill it. Here a spent bucket is the
 * last to go, a flood gains only the budget, and new keys have their own state again as soon as the flood ends.
 */
import { RateLimiter } from './rate-limiter.ts';

export const DEFAULT_KEY_CAPACITY = 50_000;
const SAMPLES = 8;
const FORGETTING = { rate: { count: 200, periodMs: 1000 } };
const MAX_KEY_LENGTH = 128;

export interface KeyedStoreOptions<State> {
  create(): State;
  /** How much would be forgiven by forgetting this state: 0 for nothing. See `RateLimiter.usage`. */
  usage(state: State, now: number): number;
  capacity?: number;
}

export class KeyedStore<State> {
  private readonly states = new Map<string, State>();
  private readonly slots: { key: string; state: State }[] = [];
  private readonly budget = new RateLimiter('token-bucket');
  private readonly options: KeyedStoreOptions<State>;
  private overflow: State | undefined;
  private hand = 0;

  constructor(options: KeyedStoreOptions<State>) {
    this.options = options;
  }

  get size(): number {
    return this.states.size;
  }

  get(fullKey: string, now: number): State {
    const key = shorten(fullKey);
    return this.states.get(key) ?? this.add(key, now);
  }

  /** Finds a key's own state without making one. */
  peek(key: string): State | undefined {
    return this.states.get(shorten(key));
  }

  /** Long keys appear in their shortened form, which `get` and `peek` also accept. */
  entries(): Iterable<[string, State]> {
    return this.states.entries();
  }

  private add(key: string, now: number): State {
    const isFull = this.slots.length >= (this.options.capacity ?? DEFAULT_KEY_CAPACITY);
    const index = isFull ? this.vacate(now) : this.slots.length;
    if (index === undefined) return (this.overflow ??= this.options.create());
    // A key cut from a longer string would keep all of that string alive; a clone does not.
    const slot = { key: structuredClone(key), state: this.options.create() };
    this.slots[index] = slot;
    this.states.set(slot.key, slot.state);
    return slot.state;
  }

  private vacate(now: number): number | undefined {
    const { slots } = this;
    const stride = Math.ceil(slots.length / SAMPLES);
    let least = Infinity;
    let leastIndex = 0;
    this.hand = (this.hand + 1) % slots.length;
    for (let sample = 0; sample < SAMPLES && least > 0; sample++) {
      const index = (this.hand + sample * stride) % slots.length;
      const slot = slots[index];
      const usage = slot ? this.options.usage(slot.state, now) : Infinity;
      if (usage >= least) continue;
      least = usage;
      leastIndex = index;
    }
    const victim = slots[leastIndex];
    if (!victim || (least > 0 && this.budget.take(FORGETTING, now) === 'refuse')) return undefined;
    this.states.delete(victim.key);
    return leastIndex;
  }
}

/** A long key, such as a bearer token, becomes its two ends and an FNV-1a hash of the whole. */
function shorten(key: string): string {
  if (key.length <= MAX_KEY_LENGTH) return key;
  let hash = 0x811c9dc5;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  return `${key.slice(0, 48)}~${hash >>> 0}~${key.slice(-48)}`;
}
