import { compilePattern, messageOf, quote } from "@drover/base";
import { block, type Infer, int, oneOf, string } from "../schema/index.js";
import { parseVersionRange } from "./version-range.js";

const COMPARISONS = ["=", "==", "is", "!=", "not", "<", "<=", ">", ">="] as const;
const MATCHERS = [
  "regexp",
  "version",
  "semver",
  "set_contains",
  "set_contains_all",
  "set_contains_any",
] as const;
const PRESENCE = ["is_set", "is_not_set"] as const;

const sides = { LTarget: string().hcl("attribute"), RTarget: string().hcl("value") };

export const Constraint = block("constraint", {
  ...sides,
  Operand: oneOf(...COMPARISONS, ...MATCHERS, ...PRESENCE, "distinct_hosts", "distinct_property")
    .default("=")
    .hcl("operator"),
}).check(operandsMakeSense);
export type Constraint = Infer<typeof Constraint>;

export const Affinity = block("affinity", {
  ...sides,
  Operand: oneOf(...COMPARISONS, ...MATCHERS, ...PRESENCE)
    .default("=")
    .hcl("operator"),
  Weight: int({ min: -100, max: 100 }).default(50),
}).check(operandsMakeSense, function* ({ Weight }) {
  if (Weight === 0) yield "weight cannot be zero.";
});
export type Affinity = Infer<typeof Affinity>;

/** What a constraint or an affinity says of one node, or of one device. */
export type Condition = Pick<Affinity, "LTarget" | "Operand" | "RTarget">;

/** The others are about where a job's allocations are. */
export function isAboutOneNode(constraint: Constraint): constraint is Constraint & Condition {
  return constraint.Operand !== "distinct_hosts" && constraint.Operand !== "distinct_property";
}

function* operandsMakeSense({
  LTarget,
  RTarget,
  Operand,
}: {
  LTarget: string;
  RTarget: string;
  Operand: string;
}): Iterable<string> {
  if (Operand === "distinct_hosts") return;
  if (LTarget === "") yield "attribute is required.";
  if (Operand === "distinct_property") {
    if (!/^(\+?0*[1-9]\d*)?$/.test(RTarget))
      yield `distinct_property takes a count of at least 1 as its value, not ${quote(RTarget)}.`;
  } else if (Operand === "is_set" || Operand === "is_not_set") {
    if (RTarget !== "") yield `Operator ${quote(Operand)} takes no value.`;
  } else if (RTarget === "") yield `Operator ${quote(Operand)} needs a value.`;
  else if (Operand === "regexp") yield* flawsInPattern(RTarget);
  else if ((Operand === "version" || Operand === "semver") && !parseVersionRange(RTarget, Operand)) {
    yield `${quote(RTarget)} is not a version constraint, such as ">= 1.2, < 2.0".`;
  }
}

function* flawsInPattern(pattern: string): Iterable<string> {
  try {
    compilePattern(pattern);
  } catch (error) {
    yield `${quote(pattern.slice(0, 100))} is not a regular expression that can be used: it ${messageOf(error)}.`;
  }
}

/** A test for an RE2 pattern anywhere in a text; undefined if the pattern cannot be used. */
export function patternTest(pattern: string): ((text: string) => boolean) | undefined {
  try {
    const compiled = compilePattern(pattern);
    return (text) => compiled.matcher(text).find();
  } catch {
    return undefined;
  }
}
