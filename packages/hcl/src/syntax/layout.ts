// HCL's usual layout. Only blanks between tokens change, so no line is joined or split.
import type { Source } from "../source.js";
import { parseBody } from "./body.js";
import { linesOf, type Token } from "./tokens.js";

const INDENT = "  ";

/** Up to three columns, which neighbouring lines share. */
interface Row {
  text: string;
  readonly assignment: string | undefined;
  readonly comment: string | undefined;
}

/** Throws for a file that is not HCL2. */
export function layOut(source: Source): string {
  parseBody(source);
  const open: number[] = [];
  const rows = linesOf(source).map((tokens) => rowOf(tokens, indentOf(opens(tokens), open)));
  append(rows, "assignment");
  append(rows, "comment");
  return rows.map(({ text }) => text).join("\n");
}

function opens(tokens: readonly Token[]): number {
  return tokens.reduce(
    (net, { text }) => net + Number(/^[([{]$/.test(text)) - Number(/^[)\]}]$/.test(text)),
    0,
  );
}

/** A line is one level, however many brackets it leaves open. `open` has that number for each level. */
function indentOf(net: number, open: number[]): string {
  if (net > 0) return INDENT.repeat(open.push(net) - 1);
  for (let closed = -net; closed > 0 && open.length > 0;) {
    const top = open.pop() ?? 0;
    if (top > closed) open.push(top - closed);
    closed -= top;
  }
  return INDENT.repeat(open.length);
}

function rowOf(tokens: readonly Token[], indent: string): Row {
  const last = tokens.at(-1);
  const comment = tokens.length > 1 && last?.kind === "comment" ? last.text : undefined;
  const code = comment === undefined ? tokens : tokens.slice(0, -1);
  const equals = code.findIndex(({ text }, i) => i > 0 && text === "=");
  // A value that goes on below is not lined up.
  const isAligned = equals > 0 && opens(code.slice(equals)) === 0;
  return {
    text: code.length === 0 ? "" : indent + spaced(isAligned ? code.slice(0, equals) : code),
    assignment: isAligned ? spaced(code.slice(equals)) : undefined,
    comment,
  };
}

/** Adds a column to the rows that have it, at one place for each run of them. */
function append(rows: readonly Row[], column: "assignment" | "comment"): void {
  const widthOf = ({ text }: Row): number => Array.from(text).length;
  let run: Row[] = [];
  for (const row of [...rows, undefined]) {
    if (row?.[column] !== undefined) {
      run.push(row);
      continue;
    }
    const width = run.reduce((most, one) => Math.max(most, widthOf(one)), 0);
    for (const one of run) one.text += " ".repeat(width - widthOf(one) + 1) + one[column];
    run = [];
  }
}

function spaced(tokens: readonly Token[]): string {
  return tokens
    .map(
      (token, i) => (i > 0 && isApart(tokens[i - 2], tokens[i - 1] as Token, token) ? " " : "") + token.text,
    )
    .join("");
}

function isApart(earlier: Token | undefined, left: Token, { text: right }: Token): boolean {
  const endsOperand = (token: Token | undefined): boolean =>
    token !== undefined && (token.kind === "word" || token.kind === "value" || /^[)\]}]$/.test(token.text));
  if ([".", ",", "..."].includes(right) || left.text === ".") return false;
  if (left.text === ",") return true;
  if (left.text === "in" && earlier?.kind === "word") return true;
  if (right === "(" && left.kind === "word") return false;
  if (right === "[" && endsOperand(left)) return false;
  if (left.text === "-") return endsOperand(earlier);
  if (left.text === "{" || right === "}") return left.text !== "{" || right !== "}";
  return !["(", "[", "!"].includes(left.text) && ![")", "]"].includes(right);
}
