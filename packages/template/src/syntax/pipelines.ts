// Parses what stands inside an action: declarations, commands and their operands.
import { closest, quote } from "@drover/base";
import { toText } from "../values/bytes.js";
import type { Cursor } from "./cursor.js";
import { readCharacter, readNumber, readString } from "./literals.js";
import { BUILT_IN_NAMES } from "./names.js";
import { excerpt, type Token } from "./scanner.js";
import type { Scope } from "./scope.js";
import type { Command, Operand, Pipeline, Term } from "./tree.js";

export interface PipelineContext {
  readonly cursor: Cursor;
  readonly scope: Scope;
  /** The functions that exist, beside the language's own. */
  readonly known: ReadonlySet<string>;
  /** Gathers those that are called. */
  readonly called: Set<string>;
}

const ENDS = new Set<Token["kind"]>(["close", ")", "|"]);

/** Stops before the token that closes it. */
export function parsePipeline(context: PipelineContext, mostVariables = 1): Pipeline {
  const { cursor } = context;
  const { variables, declares } = parseVariables(context, mostVariables);
  const commands = [parseCommand(context)];
  while (cursor.accept("|") && !ENDS.has(cursor.peek().kind)) {
    const command = parseCommand(context);
    if (isInert(command.head)) cursor.fail(command.head, "only a function can follow a pipe");
    commands.push(command);
  }
  return { variables, declares, commands };
}

export function stringOf(cursor: Cursor, token: Token): string {
  return readString(token.text) ?? cursor.fail(token, "this string has a malformed escape");
}

function parseVariables({ cursor, scope }: PipelineContext, most: number): Omit<Pipeline, "commands"> {
  const variables: string[] = [];
  while (cursor.peek().kind === "variable" && [",", ":=", "="].includes(cursor.peek(1).kind)) {
    const [{ text }, mark] = [cursor.next(), cursor.next()];
    variables.push(text);
    scope.declare(text);
    if (mark.kind !== ",") return { variables, declares: mark.kind === ":=" };
    if (variables.length === most) cursor.fail(mark, "too many variables: range takes two, and all else one");
  }
  if (variables.length > 0) cursor.fail(cursor.peek(), 'expected a second variable and ":="');
  return { variables, declares: false };
}

function parseCommand(context: PipelineContext): Command {
  const { cursor } = context;
  const head = parseOperand(context);
  const args: Operand[] = [];
  for (let next; !ENDS.has((next = cursor.peek()).kind);) {
    if (!next.spaced)
      cursor.fail(next, `unexpected ${excerpt(next.text)}`, "Arguments are set apart by spaces.");
    args.push(parseOperand(context));
  }
  return { head, args };
}

function parseOperand(context: PipelineContext): Operand {
  const { cursor } = context;
  const first = cursor.next();
  const term = parseTerm(context, first);
  const fields = first.kind === "field" ? [first.text.slice(1)] : [];
  while (cursor.peek().kind === "field" && !cursor.peek().spaced) {
    if (isInert({ term, fields })) cursor.fail(cursor.peek(), `${excerpt(first.text)} has no fields`);
    fields.push(cursor.next().text.slice(1));
  }
  return { at: first.at, term, fields };
}

/** Whether it can be neither called nor asked for a field. */
function isInert({ term, fields }: Omit<Operand, "at">): boolean {
  return fields.length === 0 && !["variable", "function", "group"].includes(term.kind);
}

function parseTerm(context: PipelineContext, token: Token): Term {
  const { cursor, scope } = context;
  const { text } = token;
  switch (token.kind) {
    case ".":
    case "field":
      return { kind: "dot" };
    case "string":
      return { kind: "constant", value: stringOf(cursor, token) };
    case "character":
      return (
        readCharacter(text) ?? cursor.fail(token, "single quotes hold one character", 'A string takes "".')
      );
    case "number":
      return readNumber(text) ?? cursor.fail(token, `${excerpt(text)} is not a number that fits 64 bits`);
    case "variable":
      if (scope.names.has(text)) return { kind: "variable", name: text };
      return cursor.fail(token, `undefined variable ${excerpt(text)}`, didYouMean(text, scope.names));
    case "name":
      return parseName(context, token);
    case "(": {
      const pipeline = cursor.nested(token, () => parsePipeline(context));
      cursor.expect(")", '")"');
      return { kind: "group", pipeline };
    }
    default:
      return cursor.fail(token, `expected a value, but found ${excerpt(text)}`);
  }
}

function parseName({ cursor, known, called }: PipelineContext, token: Token): Term {
  const name = token.text;
  if (name === "nil") return { kind: "nil" };
  if (name === "true" || name === "false") return { kind: "constant", value: name === "true" };
  if (!known.has(name) && !BUILT_IN_NAMES.has(name)) {
    const candidates = [
      ...BUILT_IN_NAMES,
      ...known,
      "if",
      "else",
      "end",
      "range",
      "with",
      "define",
      "template",
    ];
    const hint = didYouMean(known.has(`sprig_${name}`) ? `sprig_${name}` : name, candidates);
    cursor.fail(token, `function ${excerpt(name)} not defined`, hint);
  }
  called.add(name);
  return { kind: "function", name };
}

function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const meant = closest(word, [...candidates].filter((name) => name !== "$").slice(0, 1000));
  return meant === undefined ? undefined : `Did you mean ${quote(toText(meant))}?`;
}
