import { setTimeout as sleep } from 'node:timers/promises';
import type { Claim, ClaimAnswer, Ending, HeldKey } from '@ballast/shared/protocol/idempotency';
import { KEY_ALIVE_MS, KEY_OPERATIONS, MAX_KEYS_PER_RENEWAL } from '@ballast/shared/protocol/idempotency';
import type { WorkChannel } from './work-channel.ts';

export const MAX_KEYED_CALLS = 10_000;
/** Request bodies that are held for their fingerprint; and, apart from those, replies that wait for the store. */
const MAX_HELD_BYTES = 256 * 1024 * 1024;
/** A call with a key that the agent made can do without the store, so it waits little, and after that others not at all. */
const MADE_KEY_WAIT_MS = 2000;
const SKIP_MADE_KEYS_MS = 5000;
const STORE_AGAIN_MS = 500;

const heldKey = ({ caller, tenant, key, run }: HeldKey): HeldKey => ({ caller, tenant, key, run });

/** One call's share of the limits. */
export interface Room {
  /** A body of unknown length is taken for the largest, until it has been read. */
  resize(bytes: number): void;
  giveBack(): void;
}

/** The shared store of idempotency keys, as the serving agent uses it. */
export class KeyStore {
  /** By run: the keys that this agent holds, until their ending is stored. */
  private readonly held = new Map<string, { key: HeldKey; since: number }>();
  private readonly used = { calls: 0, requestBytes: 0, replyBytes: 0 };
  private renewing: NodeJS.Timeout | undefined;
  private skipMadeKeysUntil = 0;
  private isClosed = false;

  constructor(private readonly channel: WorkChannel) {}

  /** Whether stopping now would leave a key's outcome unknown. */
  get isBusy(): boolean {
    return this.held.size > 0;
  }

  /** Undefined if there is no room for another call. */
  reserve(bytes: number): Room | undefined {
    const { used } = this;
    if (Math.max(used.calls, this.held.size) >= MAX_KEYED_CALLS || used.requestBytes + bytes > MAX_HELD_BYTES)
      return undefined;
    used.calls++;
    used.requestBytes += bytes;
    let taken = bytes;
    const resize = (size: number) => {
      used.requestBytes += size - taken;
      taken = size;
    };
    const giveBack = () => {
      used.calls--;
      resize(0);
    };
    return { resize, giveBack };
  }

  /** Undefined if the store is away. A key that is granted must be ended. */
  async claim(claim: Claim): Promise<ClaimAnswer | undefined> {
    const canSkip = claim.origin === 'agent' && !claim.onlyAsks;
    const startedAt = performance.now();
    if (canSkip && startedAt < this.skipMadeKeysUntil) return undefined;
    const asked = await this.channel.ask(KEY_OPERATIONS.claim, claim, canSkip ? MADE_KEY_WAIT_MS : undefined);
    if (!asked.refusal) {
      if (asked.output.type === 'granted') this.hold(claim);
      return asked.output;
    }
    const now = performance.now();
    if (now - startedAt > MADE_KEY_WAIT_MS / 2) this.skipMadeKeysUntil = now + SKIP_MADE_KEYS_MS;
    // The claim may have been stored, for a call that will not run under it.
    if (asked.wasSent && !claim.onlyAsks) {
      this.hold(claim);
      void this.end(claim, { type: 'freed' });
    }
    return undefined;
  }

  /** Resolves once the ending is stored, or a first try has failed. The agent then keeps trying for as long as it runs. */
  async end(claim: HeldKey, ending: Ending): Promise<void> {
    const key = heldKey(claim);
    if (await this.store(key, ending)) return;
    void this.keepTrying(key, ending);
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.renewing);
  }

  private async store(key: HeldKey, ending: Ending): Promise<boolean> {
    const { refusal } = await this.channel.ask(KEY_OPERATIONS.end, { ...key, ending });
    // A reply that the server will not take, such as one with thousands of headers, must still block a second run.
    if (refusal?.status === 400 && ending.type === 'answered' && ending.reply)
      return this.store(key, { ...ending, reply: undefined });
    const isOver = refusal?.status !== 503;
    if (isOver) this.held.delete(key.run);
    return isOver;
  }

  private async keepTrying(key: HeldKey, ending: Ending): Promise<void> {
    const { used } = this;
    const bytes = ending.type === 'answered' ? (ending.reply?.body.length ?? 0) : 0;
    if (ending.type === 'answered' && bytes > 0 && used.replyBytes + bytes > MAX_HELD_BYTES)
      return this.keepTrying(key, { ...ending, reply: undefined });
    used.replyBytes += bytes;
    do await sleep(STORE_AGAIN_MS, undefined, { ref: false });
    while (!this.isClosed && !(await this.store(key, ending)));
    used.replyBytes -= bytes;
  }

  private hold(claim: Claim): void {
    this.held.set(claim.run, { key: heldKey(claim), since: performance.now() });
    this.renewing ??= setInterval(() => this.renew(), KEY_ALIVE_MS / 5).unref();
  }

  private renew(): void {
    const before = performance.now() - KEY_ALIVE_MS / 10;
    const slow = [...this.held.values()].filter(({ since }) => since < before).map(({ key }) => key);
    while (slow.length > 0) void this.channel.ask(KEY_OPERATIONS.renew, { keys: slow.splice(0, MAX_KEYS_PER_RENEWAL) });
  }
}
