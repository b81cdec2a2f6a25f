// Expressions, by recursive descent.
import { reportAt } from "../fault.js";
import { fail } from "../problems.js";
import type { Source } from "../source.js";
import { Rational } from "../values/rational.js";
import { Cursor } from "./cursor.js";
import { type Grammar, heredocTemplate, quotedTemplate } from "./template.js";
import type { BinaryOperator, Expression, KeyStep, Loop, ObjectEntry, Operation, Step } from "./tree.js";

/** From the loosest to the tightest. */
const PRECEDENCE: readonly (readonly BinaryOperator[])[] = [
  ["||"],
  ["&&"],
  ["==", "!="],
  ["<=", ">=", "<", ">"],
  ["+", "-"],
  ["*", "/", "%"],
];

export const CONSTANTS: ReadonlyMap<string, boolean | null> = new Map(
  Object.entries({ true: true, false: false, null: null }),
);

export const grammar: Grammar = { expression, loop };

/** Parses a source that is one expression, such as the value of a flag. */
export function parseExpression(source: Source): Expression {
  const cursor = new Cursor(source);
  return cursor.nested(() => {
    const result = expression(cursor);
    return cursor.peek() === "" ? result : cursor.unexpected("the end of the value");
  }, false);
}

export function expression(cursor: Cursor): Expression {
  const condition = binary(cursor, 0);
  if (!cursor.accept("?")) return condition;
  return cursor.nested(() => {
    const ifTrue = expression(cursor);
    cursor.expect(":");
    const ifFalse = expression(cursor);
    return { kind: "conditional", condition, ifTrue, ifFalse, span: cursor.spanFrom(condition.span.start) };
  });
}

function binary(cursor: Cursor, level: number): Expression {
  const operators = PRECEDENCE[level];
  if (operators === undefined) return unary(cursor);
  const first = binary(cursor, level + 1);
  const rest: Operation[] = [];
  for (;;) {
    const next = cursor.peek();
    const operator = operators.find((candidate) => candidate[0] === next && cursor.accept(candidate));
    if (operator === undefined) break;
    rest.push({ operator, operand: binary(cursor, level + 1) });
  }
  return rest.length === 0 ? first : { kind: "binary", first, rest, span: cursor.spanFrom(first.span.start) };
}

function unary(cursor: Cursor): Expression {
  const operator = cursor.peek();
  const start = cursor.offset;
  if (operator === "-" || operator === "!") {
    cursor.advance(1);
    return {
      kind: "unary",
      operator,
      operand: cursor.nested(() => unary(cursor)),
      span: cursor.spanFrom(start),
    };
  }
  const target = term(cursor);
  const after = steps(cursor);
  if (after.length === 0) return target;
  const span = cursor.spanFrom(start);
  if (target.kind === "reference" && after.every(isConstant)) return { ...target, steps: after, span };
  return { kind: "traversal", target, steps: after, span };
}

function isConstant(step: Step): step is KeyStep {
  return step.kind === "key" && step.key.kind === "literal";
}

function steps(cursor: Cursor): Step[] {
  const found: Step[] = [];
  for (;;) {
    if (cursor.accept("[")) {
      const key = cursor.nested(() => bracketedKey(cursor), false);
      // `[*]` applies all that follows to each element; `.*` only the dotted names that follow.
      found.push(key ? { kind: "key", key } : { kind: "splat", each: cursor.nested(() => steps(cursor)) });
    } else if (!acceptDot(cursor)) return found;
    else if (cursor.accept("*")) {
      const each: Step[] = [];
      while (acceptDot(cursor)) each.push(dottedKey(cursor));
      found.push({ kind: "splat", each });
    } else found.push(dottedKey(cursor));
  }
}

function acceptDot(cursor: Cursor): boolean {
  return cursor.peek() === "." && !cursor.isAt("...") && cursor.accept(".");
}

function bracketedKey(cursor: Cursor): Expression | undefined {
  const key = cursor.accept("*") ? undefined : expression(cursor);
  cursor.expect("]");
  return key;
}

function dottedKey(cursor: Cursor): KeyStep {
  const start = cursor.mark();
  const value = cursor.identifier() ?? cursor.match(/\d+/y) ?? cursor.unexpected("a name after the dot");
  return { kind: "key", key: { kind: "literal", value, span: cursor.spanFrom(start) } };
}

function term(cursor: Cursor): Expression {
  const next = cursor.peek();
  const start = cursor.offset;
  if (next === '"') return quotedTemplate(cursor, grammar);
  if (cursor.isAt("<<")) return heredocTemplate(cursor, grammar);
  if (cursor.accept("[")) return cursor.nested(() => tuple(cursor, start), false);
  if (cursor.accept("{")) return cursor.nested(() => object(cursor, start), false);
  if (cursor.accept("(")) return cursor.nested(() => parenthesised(cursor, start), false);
  return number(cursor, /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y) ?? named(cursor, start);
}

export function number(cursor: Cursor, pattern: RegExp): Expression | undefined {
  const start = cursor.offset;
  const digits = cursor.match(pattern);
  if (digits === undefined) return undefined;
  const span = cursor.spanFrom(start);
  return { kind: "literal", value: reportAt(span, () => Rational.parse(digits) ?? null), span };
}

function named(cursor: Cursor, start: number): Expression {
  const name = cursor.identifier() ?? cursor.unexpected("a value");
  if (cursor.accept("(")) return cursor.nested(() => call(cursor, name, start), false);
  const span = cursor.spanFrom(start);
  const value = CONSTANTS.get(name);
  return value === undefined
    ? { kind: "reference", name, steps: [], span }
    : { kind: "literal", value, span };
}

function parenthesised(cursor: Cursor, start: number): Expression {
  const inner = expression(cursor);
  cursor.expect(")");
  return { kind: "wrapped", inner, span: cursor.spanFrom(start) };
}

function call(cursor: Cursor, name: string, start: number): Expression {
  const opened = cursor.offset - 1;
  const args: Expression[] = [];
  let spread = false;
  while (!cursor.closes(")", opened)) {
    if (spread) cursor.unexpected('")" after "..."');
    args.push(expression(cursor));
    spread = cursor.accept("...");
    if (!spread) separator(cursor, ")");
  }
  return { kind: "call", name, args, spread, span: cursor.spanFrom(start) };
}

function separator(cursor: Cursor, closer: string): void {
  if (![closer, ""].includes(cursor.peek())) cursor.expect(",", `"," or "${closer}"`);
}

function tuple(cursor: Cursor, start: number): Expression {
  if (cursor.keyword("for")) return comprehension(cursor, start, "]");
  return { kind: "tuple", items: tupleItems(cursor, start, expression), span: cursor.spanFrom(start) };
}

/** Reads from after the `[` at `opened` through the `]`. */
export function tupleItems(
  cursor: Cursor,
  opened: number,
  item: (cursor: Cursor) => Expression,
): Expression[] {
  const items: Expression[] = [];
  while (!cursor.closes("]", opened)) {
    items.push(item(cursor));
    separator(cursor, "]");
  }
  return items;
}

function object(cursor: Cursor, start: number): Expression {
  if (cursor.keyword("for")) return comprehension(cursor, start, "}");
  const entries: ObjectEntry[] = [];
  while (!cursor.closes("}", start)) entries.push(cursor.nested(() => objectEntry(cursor), true));
  return { kind: "object", entries, span: cursor.spanFrom(start) };
}

function objectEntry(cursor: Cursor): ObjectEntry {
  const key = objectKey(expression(cursor));
  if (!cursor.accept(":")) cursor.expect("=");
  const value = expression(cursor);
  if (!["\n", "}", ""].includes(cursor.peek())) cursor.expect(",", '",", "}" or a new line');
  return { key, value };
}

/** A bare word is the key itself, not a reference. */
function objectKey(key: Expression): Expression {
  const { span } = key;
  if (key.kind === "literal" && key.value === null) return { kind: "literal", value: "null", span };
  if (key.kind !== "reference") return key;
  if (key.steps.length === 0) return { kind: "literal", value: key.name, span };
  fail(
    span,
    "This key is ambiguous.",
    "Put it in quotes if it is text, or in parentheses if it is a reference.",
  );
}

function comprehension(cursor: Cursor, start: number, closer: "]" | "}"): Expression {
  const header = loop(cursor);
  cursor.expect(":");
  const key = closer === "}" ? expression(cursor) : undefined;
  if (key) cursor.expect("=>");
  const value = expression(cursor);
  const grouped = key !== undefined && cursor.accept("...");
  const condition = cursor.keyword("if") ? expression(cursor) : undefined;
  cursor.expect(closer);
  return { kind: "for", loop: header, key, value, grouped, condition, span: cursor.spanFrom(start) };
}

function loop(cursor: Cursor): Loop {
  const name = (): string => cursor.identifier() ?? cursor.unexpected('a name after "for"');
  const first = name();
  const second = cursor.accept(",") ? name() : undefined;
  if (!cursor.keyword("in")) cursor.unexpected('"in"');
  return { keyName: second && first, valueName: second ?? first, collection: expression(cursor) };
}
