// What the node has yet to hear a server's answer to. Each is put again in every conversation until it has.
import { abortable, Notifier } from "@drover/base";

interface Pending<Question, Answer> {
  readonly question: Question;
  readonly resolve: (answer: Answer) => void;
}

export class Questions<Question, Answer> {
  readonly #mostOpen: number;
  readonly #pending = new Map<number, Pending<Question, Answer>>();
  readonly #changes = new Notifier();
  #last = 0;

  constructor(mostOpen: number) {
    this.#mostOpen = mostOpen;
  }

  ask(question: Question, signal: AbortSignal): Promise<Answer> {
    const sequence = ++this.#last;
    return abortable(signal, (resolve) => {
      this.#pending.set(sequence, { question, resolve });
      this.#changes.notify();
      return () => this.#pending.delete(sequence);
    });
  }

  /** Waits for the oldest few. */
  async next(signal: AbortSignal): Promise<[sequence: number, question: Question][]> {
    await this.#changes.until(() => this.#pending.size > 0, signal);
    const batch: [number, Question][] = [];
    for (const [sequence, { question }] of this.#pending)
      if (batch.push([sequence, question]) === this.#mostOpen) break;
    return batch;
  }

  answered(sequence: number, answer: Answer): void {
    this.#pending.get(sequence)?.resolve(answer);
    this.#pending.delete(sequence);
  }
}
