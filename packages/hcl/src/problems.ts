// Mistakes in a file, shown with their place, their line and a caret. The excerpt is safe for a terminal.
import { closest, DroverError, quote } from "@drover/base";
import { locationOf, type Span } from "./source.js";

export interface Problem {
  readonly span: Span;
  readonly message: string;
  readonly hint?: string | undefined;
}

const MAX_SHOWN = 20;
/** Characters shown on either side of a mistake in a long line. */
const MARGIN = 80;

export class HclError extends DroverError {
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const shown = problems.slice(0, MAX_SHOWN).map(describeProblem);
    if (problems.length > MAX_SHOWN) shown.push("There are more mistakes after these.");
    super("invalid", shown.join("\n\n"));
    this.problems = problems;
  }
}

export function fail(span: Span, message: string, hint?: string): never {
  throw new HclError([{ span, message, hint }]);
}

export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const meant = closest(word, candidates);
  return meant === undefined ? undefined : `Did you mean ${quote(meant)}?`;
}

/** Gathers mistakes, so that one run reports them all. It gives up once there are more than it would show. */
export class Problems {
  readonly #found = new Map<string, Problem>();

  get areAny(): boolean {
    return this.#found.size > 0;
  }

  add(span: Span, message: string, hint?: string): void {
    // A dynamic block repeats its mistakes once for each element, hence the key.
    this.#found.set(`${span.source.name}:${span.start}:${message}`, { span, message, hint });
    if (this.#found.size > MAX_SHOWN) this.throwIfAny();
  }

  /** Runs `work`. If it finds mistakes, they are kept and there is no result. */
  attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof HclError) || error instanceof FatalError) throw error;
      for (const { span, message, hint } of error.problems) this.add(span, message, hint);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.#found.size > 0) throw this.toError();
  }

  /** All that was found, file by file and from the top down. */
  toError(): HclError {
    const found = [...this.#found.values()];
    const sources = found.map(({ span }) => span.source);
    const rank = ({ span }: Problem): number => sources.indexOf(span.source);
    return new HclError(found.sort((a, b) => rank(a) - rank(b) || a.span.start - b.span.start));
  }
}

/** Ends the search for further mistakes, as when a limit was passed. */
export class FatalError extends HclError {}

export function describeProblem({ span, message, hint }: Problem): string {
  const { text } = span.source;
  const line = span.source.lineAt(span.start);
  const from = Math.max(line.start, span.start - MARGIN);
  const to = Math.min(line.end, span.start + MARGIN);
  const before = (from > line.start ? "..." : "") + text.slice(from, span.start);
  const rest = text.slice(span.start, to) + (to < line.end ? "..." : "");
  const width = Array.from(text.slice(span.start, Math.min(span.end, to))).length;
  const gutter = " ".repeat(String(line.number).length);
  return [
    `${locationOf(span)}: ${message}`,
    `  ${line.number} | ${before}${rest}`,
    `  ${gutter} | ${before.replace(/[^\t]/gu, " ")}${"^".repeat(Math.max(1, width))}`,
    ...(hint === undefined ? [] : [hint]),
  ]
    .map((row) => row.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD"))
    .join("\n");
}
