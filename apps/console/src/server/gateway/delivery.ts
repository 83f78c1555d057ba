import type { Edition } from './documents.ts';
import type { LinkSocket } from './link-socket.ts';

export interface Answer {
  revision: number;
  refused?: string;
}

/**
 * Keeps one document of one agent up to date. One edition at most is being written, and only the newest waits, so a
 * slow agent builds no queue. A revision that leaves the document as it is counts as answered without a message.
 */
export class Delivery {
  readonly #socket: Pick<LinkSocket, 'send'>;
  readonly #onAnswer: (answer: Answer) => void;
  #wanted: { edition: Edition; revision: number } | undefined;
  #sent: { revision: number; fingerprint: string; answer?: Answer } | undefined;
  #isWriting = false;

  constructor(socket: Pick<LinkSocket, 'send'>, onAnswer: (answer: Answer) => void) {
    this.#socket = socket;
    this.#onAnswer = onAnswer;
  }

  offer(edition: Edition, revision: number): void {
    this.#wanted = { edition, revision };
    this.#advance();
  }

  /** Returns false for an answer to something that was never sent. */
  acknowledge(answer: Answer): boolean {
    const sent = this.#sent;
    if (!sent || answer.revision > sent.revision) return false;
    if (answer.revision === sent.revision) sent.answer = answer;
    this.#onAnswer(answer);
    this.#advance();
    return true;
  }

  #advance(): void {
    if (!this.#wanted) return;
    const { edition, revision } = this.#wanted;
    if (this.#sent?.fingerprint === edition.fingerprint) {
      const { answer } = this.#sent;
      if (!answer || answer.revision === revision) return;
      this.#sent.answer = { ...answer, revision };
      this.#onAnswer(this.#sent.answer);
    } else if (!this.#isWriting) {
      this.#isWriting = true;
      this.#sent = { revision: edition.revision, fingerprint: edition.fingerprint };
      this.#socket.send(edition.message, () => {
        this.#isWriting = false;
        this.#advance();
      });
    }
  }
}
