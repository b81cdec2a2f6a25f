import type { BinaryOperator } from "../syntax/tree.js";
import { asBool, asNumber } from "../values/coerce.js";
import type { Rational } from "../values/rational.js";
import { equals, type Value } from "../values/value.js";
import type { Argument } from "./scope.js";

type Operator = (left: Argument, right: Argument) => Value;

function on<T>(read: (value: Value) => T, apply: (left: T, right: T) => Value): Operator {
  return (left, right) => apply(left(read), right(read));
}

const numeric = (apply: (left: Rational, right: Rational) => Value): Operator => on(asNumber, apply);
const itself = (value: Value): Value => value;

export const operators: Readonly<Record<BinaryOperator, Operator>> = {
  "||": (left, right) => left(asBool) || right(asBool),
  "&&": (left, right) => left(asBool) && right(asBool),
  "==": on(itself, equals),
  "!=": on(itself, (a, b) => !equals(a, b)),
  "<=": numeric((a, b) => a.compare(b) <= 0),
  ">=": numeric((a, b) => a.compare(b) >= 0),
  "<": numeric((a, b) => a.compare(b) < 0),
  ">": numeric((a, b) => a.compare(b) > 0),
  "+": numeric((a, b) => a.plus(b)),
  "-": numeric((a, b) => a.minus(b)),
  "*": numeric((a, b) => a.times(b)),
  "/": numeric((a, b) => a.dividedBy(b)),
  "%": numeric((a, b) => a.remainder(b)),
};
