const MAX_ITEMS = 500;
const MAX_BYTES = 8 * 1024 * 1024;

interface Waiting<Item, Answer> {
  item: Item;
  bytes: number;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

/** Runs one batch at a time, of all that came while the last one ran. A lone item waits for nothing. */
export class Batcher<Item, Answer> {
  readonly #run: (items: Item[]) => Promise<(Answer | Error)[]>;
  readonly #waiting: Waiting<Item, Answer>[] = [];
  #isRunning = false;

  /** `run` answers each item in order. An error in an item's place rejects that item alone. */
  constructor(run: (items: Item[]) => Promise<(Answer | Error)[]>) {
    this.#run = run;
  }

  add(item: Item, bytes: number): Promise<Answer> {
    if (!this.#isRunning) setImmediate(() => void this.#drain());
    this.#isRunning = true;
    return new Promise((resolve, reject) => this.#waiting.push({ item, bytes, resolve, reject }));
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      let total = 0;
      const end = this.#waiting.findIndex(({ bytes }, i) => i === MAX_ITEMS || (total += bytes) > MAX_BYTES);
      const batch = this.#waiting.splice(0, end < 0 ? MAX_ITEMS : Math.max(1, end));
      try {
        const answers = await this.#run(batch.map(({ item }) => item));
        batch.forEach((each, i) =>
          answers[i] instanceof Error ? each.reject(answers[i]) : each.resolve(answers[i] as Answer),
        );
      } catch (error) {
        // Those behind would each wait out the same outage.
        for (const each of [...batch, ...this.#waiting.splice(0)]) each.reject(error);
      }
    }
    this.#isRunning = false;
  }
}
