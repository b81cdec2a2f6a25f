// All that a command says goes through here, where users' text is made safe to show.
import { on, once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Cancel } from "@drover/base";
import type { TerminalSize } from "@drover/sdk";
import type { Keyboard } from "./raw-mode.js";
import { render, type Style, styled, type Text } from "./text.js";

export interface Streams {
  readonly stdin: Readable & Keyboard & { readonly isTTY?: boolean };
  readonly stdout: Writable & { readonly isTTY?: boolean; readonly columns?: number; readonly rows?: number };
  readonly stderr: Writable & { readonly isTTY?: boolean };
}

export class Terminal {
  readonly #streams: Streams;
  readonly #colour: boolean;
  readonly #redraws: boolean;
  #takeJson: ((value: unknown) => void) | undefined;

  constructor(streams: Streams, { colour = false, redraws = false } = {}) {
    this.#streams = streams;
    this.#colour = colour;
    this.#redraws = redraws;
  }

  /** Whether a person is likely to be reading the output, and not a program. */
  get isScreen(): boolean {
    return this.#streams.stdout.isTTY === true;
  }

  /** Whether a person is likely to be there to answer. */
  get canAsk(): boolean {
    return this.#streams.stdin.isTTY === true;
  }

  print(lines: Text | readonly Text[]): void {
    this.#streams.stdout.write(
      [lines]
        .flat()
        .map((line) => `${render(line, this.#colour)}\n`)
        .join(""),
    );
  }

  /**
   * For something that changes, while nothing else is printed. On a screen each showing takes the place of the
   * last, unless that has partly scrolled off. Elsewhere it follows.
   */
  liveView(): (lines: readonly Text[]) => void {
    const { stdout } = this.#streams;
    let widths: number[] = [];
    return (lines) => {
      const height = widths.reduce((sum, width) => sum + (Math.ceil(width / (stdout.columns || 80)) || 1), 0);
      if (this.#redraws && height > 0 && height < (stdout.rows || 24)) stdout.write(`\x1b[${height}F\x1b[J`);
      this.print(lines);
      widths = lines.map((line) => render(line, false).length);
    };
  }

  printJson(value: unknown): void {
    if (this.#takeJson) this.#takeJson(value);
    else this.print(JSON.stringify(value, null, 4).split("\n"));
  }

  /** The same terminal, but what it would print as JSON is handed over instead. */
  withJsonTo(take: (value: unknown) => void): Terminal {
    const other = new Terminal(this.#streams, { colour: this.#colour, redraws: this.#redraws });
    other.#takeJson = take;
    return other;
  }

  /** To standard error. The message may have several lines. */
  complain(message: string, style: Style = "red"): void {
    const { stderr } = this.#streams;
    const colour = this.#colour && stderr.isTTY === true;
    stderr.write(
      message
        .split("\n")
        .map((line) => `${render(styled(style, line), colour)}\n`)
        .join(""),
    );
  }

  /** Passes on a file or a log untouched, no faster than it is read. */
  async copy(
    chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
    to: "stdout" | "stderr" = "stdout",
  ): Promise<void> {
    const stream = this.#streams[to];
    for await (const chunk of chunks) if (!stream.write(chunk)) await once(stream, "drain");
  }

  get input(): AsyncIterable<Uint8Array> {
    return this.#streams.stdin;
  }

  async passKeysThrough(): Promise<Cancel> {
    const { enterRawMode } = await import("./raw-mode.js");
    return enterRawMode(this.#streams.stdin);
  }

  /** The screen's size now, and after each change. */
  async *sizes(signal: AbortSignal): AsyncIterable<TerminalSize> {
    const { stdout } = this.#streams;
    const changes = on(stdout, "resize", { signal });
    do {
      const { rows, columns } = stdout;
      if (rows && columns) yield { rows, columns };
    } while (!(await changes.next()).done);
  }

  readAll(): Promise<Uint8Array> {
    return buffer(this.#streams.stdin);
  }

  /** Gives undefined if the input ends first. */
  async ask(question: string): Promise<string | undefined> {
    this.#streams.stdout.write(`${render(question, false)} `);
    const lines = createInterface({ input: this.#streams.stdin });
    try {
      for await (const line of lines) return line.trim();
      return undefined;
    } finally {
      lines.close();
    }
  }
}
