// Reads an expression such as `map(list(string))` as the type that it names.
import { at, Fault } from "../fault.js";
import type { Expression, ExpressionOf } from "../syntax/tree.js";
import { type AttributeType, convert, type Type } from "../values/types.js";
import type { Value } from "../values/value.js";

type Evaluate = (expression: Expression) => Value;

const PRIMITIVES = ["any", "string", "number", "bool"] as const;
const COLLECTIONS = ["list", "set", "map"] as const;

/** `evaluate` gives the defaults of optional attributes. */
export function typeNamedBy(expression: Expression, evaluate: Evaluate): Type {
  return at(expression.span, () => {
    const type = expression.kind === "call" ? constructed(expression, evaluate) : primitive(expression);
    if (type) return type;
    throw new Fault(
      "Expected a type, without quotes: string, number, bool, any, list(T), set(T), map(T), tuple([T]) or object({ name = T }).",
      expression.kind === "reference" ? { name: expression.name, among: PRIMITIVES } : undefined,
    );
  });
}

function primitive(expression: Expression): Type | undefined {
  const kind = PRIMITIVES.find((name) => name === bareName(expression));
  return kind && { kind };
}

/** The word, if that is all the expression is. */
export function bareName(expression: Expression): string | undefined {
  return expression.kind === "reference" && expression.steps.length === 0 ? expression.name : undefined;
}

function constructed({ name, args }: ExpressionOf<"call">, evaluate: Evaluate): Type | undefined {
  const [argument] = args;
  if (argument === undefined || args.length > 1) return undefined;
  const kind = COLLECTIONS.find((candidate) => candidate === name);
  if (kind) return { kind, element: typeNamedBy(argument, evaluate) };
  if (name === "tuple" && argument.kind === "tuple") {
    return { kind: "tuple", elements: argument.items.map((item) => typeNamedBy(item, evaluate)) };
  }
  if (name !== "object" || argument.kind !== "object") return undefined;
  const attributes = new Map<string, AttributeType>();
  for (const { key, value } of argument.entries) {
    if (key.kind !== "literal") return undefined;
    attributes.set(String(key.value), attributeType(value, evaluate));
  }
  return { kind: "object", attributes };
}

function attributeType(expression: Expression, evaluate: Evaluate): AttributeType {
  const optional =
    expression.kind === "call" && expression.name === "optional" && expression.args.length <= 2;
  const [named, fallback] = optional ? expression.args : [];
  if (named === undefined) return { type: typeNamedBy(expression, evaluate) };
  const type = typeNamedBy(named, evaluate);
  return { type, fallback: fallback ? at(fallback.span, () => convert(evaluate(fallback), type)) : null };
}
