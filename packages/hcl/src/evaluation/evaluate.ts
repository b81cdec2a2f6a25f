// Gives expressions their values. Every step is charged to the scope, so evaluation always ends.
import { quote } from "@drover/base";
import { at, Fault, reportAt } from "../fault.js";
import { ELEMENT_WEIGHT } from "../limits.js";
import { type Span, textOf } from "../source.js";
import type { Expression, ExpressionOf, Loop, Step, TemplatePart } from "../syntax/tree.js";
import { asBool, asNumber, asPairs, asString } from "../values/coerce.js";
import { elementOf } from "../values/element.js";
import { type Type, unify } from "../values/types.js";
import { checkWeight, object, Sequence, tuple, type Value, weightOf } from "../values/value.js";
import { argument, call, tentatively } from "./call.js";
import { operators } from "./operators.js";
import type { Scope } from "./scope.js";
import { typeNamedBy } from "./type-constraint.js";

export function evaluate(expression: Expression, scope: Scope): Value {
  return evaluateAs(expression, scope, (value) => value);
}

/** Evaluates and reads the result, as with `asString`. A value that will not do is blamed on the expression. */
export function evaluateAs<T>(expression: Expression, scope: Scope, read: (value: Value) => T): T {
  return reportAt(expression.span, () => {
    const value = valueOf(expression, scope);
    // The caller will walk the value, however cheap it was to refer to.
    scope.charge(weightOf(value));
    return read(value);
  });
}

export function evaluateType(expression: Expression, scope: Scope): Type {
  return reportAt(expression.span, () => typeNamedBy(expression, (fallback) => valueOf(fallback, scope)));
}

function valueOf(expression: Expression, scope: Scope): Value {
  return readOf(expression, scope, (value) => value);
}

function readOf<T>(expression: Expression, scope: Scope, read: (value: Value) => T): T {
  return at(expression.span, () => {
    scope.charge(ELEMENT_WEIGHT);
    return read(compute(expression, scope));
  });
}

function compute(expression: Expression, scope: Scope): Value {
  switch (expression.kind) {
    case "literal":
      return expression.value;
    case "wrapped":
      return valueOf(expression.inner, scope);
    case "template":
      return render(expression.parts, scope).normalize();
    case "tuple":
      return tuple(expression.items.map((item) => valueOf(item, scope)));
    case "object":
      return object(
        expression.entries.map(({ key, value }) => [readOf(key, scope, asString), valueOf(value, scope)]),
      );
    case "reference":
      return reference(expression, scope);
    case "traversal":
      return traverse(valueOf(expression.target, scope), expression.steps, scope);
    case "call":
      return call(expression, scope, (arg) => valueOf(arg, scope));
    case "unary":
      return expression.operator === "!"
        ? !readOf(expression.operand, scope, asBool)
        : readOf(expression.operand, scope, asNumber).negated();
    case "binary":
      return binary(expression, scope);
    case "conditional":
      return conditional(expression, scope);
    case "for":
      return comprehension(expression, scope);
  }
}

function reference({ name, steps, span }: ExpressionOf<"reference">, scope: Scope): Value {
  const root = scope.lookUp(name);
  if (root !== undefined) return traverse(root, steps, scope);
  if (scope.environment.keepsUnknownNames) return asWritten(span);
  throw new Fault(`Nothing named ${quote(name)} can be used here.`, { name, among: scope.names() });
}

/** The reference in `${}`, with the blanks that it had there. */
function asWritten(span: Span): string {
  const { text } = span.source;
  let { start, end } = span;
  while (text[start - 1] === " ") start--;
  while (text[end] === " ") end++;
  const alone = start >= 2 && text.startsWith("${", start - 2) && text[end] === "}";
  return `\${${alone ? text.slice(start, end) : textOf(span)}}`;
}

function traverse(root: Value, steps: readonly Step[], scope: Scope): Value {
  return steps.reduce((value, step) => {
    if (step.kind === "key") return readOf(step.key, scope, (key) => elementOf(value, key));
    const { kind, items } = value instanceof Sequence ? value : tuple(value === null ? [] : [value]);
    scope.charge(items.length * ELEMENT_WEIGHT);
    return new Sequence(
      kind === "tuple" ? kind : "list",
      items.map((item) => traverse(item, step.each, scope)),
    );
  }, root);
}

function binary({ first, rest }: ExpressionOf<"binary">, scope: Scope): Value {
  return rest.reduce(
    (left, { operator, operand }) =>
      operators[operator](argument(left, first.span), (read) =>
        readOf(operand, scope, (right) => {
          scope.charge(weightOf(left) + weightOf(right));
          return read(right);
        }),
      ),
    valueOf(first, scope),
  );
}

/** The branch not taken may fail, but if it has a value, the result takes a type that holds both. */
function conditional({ condition, ifTrue, ifFalse }: ExpressionOf<"conditional">, scope: Scope): Value {
  const [taken, other] = readOf(condition, scope, asBool) ? [ifTrue, ifFalse] : [ifFalse, ifTrue];
  const result = valueOf(taken, scope);
  const alternative = tentatively(scope, () => valueOf(other, scope));
  if (alternative instanceof Fault || alternative === null) return result;
  scope.charge(weightOf(result) + weightOf(alternative));
  return unify([result, alternative])[0] ?? null;
}

function* iterate({ keyName, valueName, collection }: Loop, scope: Scope): Iterable<Scope> {
  for (const [key, value] of readOf(collection, scope, asPairs)) {
    scope.charge(2 * ELEMENT_WEIGHT);
    const names = new Map([[valueName, value]]);
    yield scope.with(keyName === undefined ? names : names.set(keyName, key));
  }
}

function comprehension({ loop, key, value, grouped, condition }: ExpressionOf<"for">, scope: Scope): Value {
  const items: Value[] = [];
  const groups = new Map<string, Value[]>();
  const groupFor = (name: string): Value[] => {
    if (!groups.has(name)) groups.set(name, []);
    else if (!grouped)
      throw new Fault(`Two elements have the key ${quote(name)}. Put "..." after the value to group them.`);
    return groups.get(name) as Value[];
  };
  for (const inner of iterate(loop, scope)) {
    if (condition && !readOf(condition, inner, asBool)) continue;
    (key ? readOf(key, inner, (name) => groupFor(asString(name))) : items).push(valueOf(value, inner));
  }
  if (!key) return tuple(items);
  return object(Array.from(groups, ([name, group]) => [name, grouped ? tuple(group) : (group[0] ?? null)]));
}

function render(parts: readonly TemplatePart[], scope: Scope): string {
  let result = "";
  const append = (text: string): void => {
    scope.charge(text.length);
    checkWeight((result += text).length);
  };
  const walk = (level: readonly TemplatePart[], names: Scope): void => {
    for (const part of level) {
      if (part.kind === "text") append(part.text);
      else if (part.kind === "interpolation") append(readOf(part.value, names, asString));
      else if (part.kind === "if")
        walk(readOf(part.condition, names, asBool) ? part.ifTrue : part.ifFalse, names);
      else for (const inner of iterate(part.loop, names)) walk(part.body, inner);
    }
  };
  walk(parts, scope);
  return result;
}
