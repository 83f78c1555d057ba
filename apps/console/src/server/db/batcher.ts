const MAX_ITEMS = 500;
const MAX_BYTES = 4 * 1024 * 1024;

interface Waiting<Item, Result> {
  item: Item;
  bytes: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Gathers what arrives during one write into the next, so that many share a commit and one alone waits for nobody. */
export class Batcher<Item, Result> {
  readonly #write: (items: Item[]) => Promise<Result[]>;
  readonly #waiting: Waiting<Item, Result>[] = [];
  #isBusy = false;

  /** `write` answers with a result for each item, in order. */
  constructor(write: (items: Item[]) => Promise<Result[]>) {
    this.#write = write;
  }

  add(item: Item, bytes = 0): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ item, bytes, resolve, reject });
      if (!this.#isBusy) queueMicrotask(() => void this.#drain());
      this.#isBusy = true;
    });
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      let bytes = 0;
      const end = this.#waiting.findIndex((each, i) => i > 0 && (i >= MAX_ITEMS || (bytes += each.bytes) > MAX_BYTES));
      const batch = this.#waiting.splice(0, end === -1 ? Infinity : end);
      try {
        const results = await this.#write(batch.map(({ item }) => item));
        batch.forEach((each, i) => each.resolve(results[i] as Result));
      } catch (error) {
        // A database that hangs would otherwise be waited for once for each batch, long after the askers have gone.
        for (const each of [...batch, ...this.#waiting.splice(0)]) each.reject(error);
      }
    }
    this.#isBusy = false;
  }
}
