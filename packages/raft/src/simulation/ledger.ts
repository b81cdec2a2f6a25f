import type { StateMachine } from "../contract.js";

/** A state machine that lists the commands it was given, so that any difference between servers shows. */
export class Ledger implements StateMachine<number> {
  lines: string[] = [];
  restores = 0;
  longestPauseMs = 0;
  readonly #changed: (lines: readonly string[], from: number) => void;

  constructor(changed: (lines: readonly string[], from: number) => void = () => {}) {
    this.#changed = changed;
  }

  get commands(): string[] {
    return this.lines.map((line) => line.slice(line.indexOf(" ") + 1));
  }

  /** Gives the command's place in the list. */
  apply(index: number, command: Uint8Array): number {
    const place = this.lines.push(`${index} ${Buffer.from(command).toString()}`) - 1;
    this.#changed(this.lines, place);
    return place;
  }

  snapshot(): Iterable<Uint8Array> {
    const slices: Uint8Array[] = [];
    for (let from = 0; from < this.lines.length; from += 50)
      slices.push(Buffer.from(JSON.stringify(this.lines.slice(from, from + 50))));
    return slices;
  }

  async restore(_index: number, slices: AsyncIterable<Uint8Array>): Promise<void> {
    const lines: string[] = [];
    for await (const slice of slices) lines.push(...(JSON.parse(Buffer.from(slice).toString()) as string[]));
    this.lines = lines;
    this.restores++;
    this.#changed(lines, 0);
  }
}
