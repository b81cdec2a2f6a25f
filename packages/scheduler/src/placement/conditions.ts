// What constraints and affinities say about a node.
import { compareText, lookUp } from "@drover/base";
import { type Affinity, patternTest, type Condition, type Node, parseVersionRange } from "@drover/model";

/** Undefined stands for something that the node lacks. */
type Value = string | undefined;

/** Given the right side, makes a test of the left. */
type Operator = (right: Value) => (left: Value) => boolean;

const PROPERTIES: Record<string, (node: Node) => string> = {
  "node.unique.id": (node) => node.ID,
  "node.unique.name": (node) => node.Name,
  "node.datacenter": (node) => node.Datacenter,
  "node.class": (node) => node.NodeClass,
  "node.pool": (node) => node.NodePool,
};

/** An operator that fails unless both sides are there. */
function onBoth(prepare: (right: string) => ((left: string) => boolean) | undefined): Operator {
  return (right) => {
    const holds = right === undefined ? undefined : prepare(right);
    return (left) => left !== undefined && holds !== undefined && holds(left);
  };
}

const equals = onBoth((right) => (left) => left === right);
const differs: Operator = (right) => (left) => left !== right;
const ordered = (holds: (order: number) => boolean): Operator =>
  onBoth((right) => (left) => holds(compare(left, right)));
const contains = (quantifier: "every" | "some"): Operator =>
  onBoth((right) => (left) => items(right)[quantifier]((item) => items(left).includes(item)));

export const OPERATORS: Record<Condition["Operand"], Operator> = {
  "=": equals,
  "==": equals,
  is: equals,
  "!=": differs,
  not: differs,
  "<": ordered((order) => order < 0),
  "<=": ordered((order) => order <= 0),
  ">": ordered((order) => order > 0),
  ">=": ordered((order) => order >= 0),
  regexp: onBoth(patternTest),
  version: onBoth((range) => parseVersionRange(range, "version")),
  semver: onBoth((range) => parseVersionRange(range, "semver")),
  set_contains: contains("every"),
  set_contains_all: contains("every"),
  set_contains_any: contains("some"),
  is_set: () => (left) => left !== undefined,
  is_not_set: () => (left) => left === undefined,
};

export function compileCondition({ LTarget, Operand, RTarget }: Condition): (node: Node) => boolean {
  const [left, right] = [propertyReader(LTarget), propertyReader(RTarget)];
  const operator = OPERATORS[Operand];
  if (RTarget.startsWith("${")) return (node) => operator(right(node))(left(node));
  const holds = operator(RTarget);
  return (node) => holds(left(node));
}

/** Reads a target such as `${meta.rack}`. Any other text stands for itself. */
export function propertyReader(target: string): (node: Node) => Value {
  if (!target.startsWith("${")) return () => target;
  const name = target.slice(2).replace(/\}$/, "");
  if (name.startsWith("attr.")) return (node) => lookUp(node.Attributes, name.slice("attr.".length));
  if (name.startsWith("meta.")) return (node) => lookUp(node.Meta, name.slice("meta.".length));
  return lookUp(PROPERTIES, name) ?? (() => undefined);
}

/** From -1 to 1: the weights of those that hold, over all. */
export function compileAffinities<T>(
  affinities: readonly Affinity[],
  compile: (condition: Condition) => (subject: T) => boolean,
): (subject: T) => number {
  const tests = affinities.map((one) => ({ holds: compile(one), weight: one.Weight }));
  const total = tests.reduce((sum, { weight }) => sum + Math.abs(weight), 0);
  return (subject) => {
    const matched = tests.reduce((sum, { holds, weight }) => sum + (holds(subject) ? weight : 0), 0);
    return matched && matched / total;
  };
}

/** As numbers if both are, and otherwise as text. */
function compare(left: string, right: string): number {
  const isNumber = (text: string): boolean => /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text);
  return isNumber(left) && isNumber(right) ? Number(left) - Number(right) : compareText(left, right);
}

function items(list: string): string[] {
  return list.split(",").map((item) => item.trim());
}
