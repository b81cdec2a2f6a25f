// Gives each declared variable its value, as `var.name`.
import { type Dictionary, quote } from "@drover/base";
import {
  asBool,
  asString,
  type Block,
  convert,
  didYouMean,
  encodeJson,
  evaluate,
  evaluateAs,
  type Expression,
  fail,
  type Mapping,
  object,
  parseExpression,
  Problems,
  Rational,
  reportAt,
  type Scope,
  Source,
  type Span,
  type Type,
  type Value,
} from "@drover/hcl";
import { literal } from "../decoding/contents.js";
import { describeWarning } from "../decoding/judge.js";
import { type Assignment, assignmentsIn, type VariableInputs } from "./assignments.js";
import { declaredVariables, type Variable } from "./declarations.js";

export interface Variables {
  readonly values: Mapping;
  readonly warnings: readonly string[];
  /** As flags and as one variable file, these two give the same values again. */
  readonly flags: Dictionary<string>;
  readonly fileText: string;
}

/** `span` is blamed for what no single variable is. */
export function resolveVariables(
  blocks: readonly Block[],
  inputs: VariableInputs,
  scope: Scope,
  span: Span,
): Variables {
  const problems = new Problems();
  const declared = declaredVariables(blocks, scope, problems);
  problems.throwIfAny();

  const files = (inputs.files ?? []).map(({ name, bytes }) => new Source(name, bytes));
  const warnings: string[] = [];
  const assigned = new Map<string, Assignment>();
  for (const assignment of assignmentsIn(inputs, files)) {
    const { name, from } = assignment;
    const undeclared = `The job declares no variable ${quote(name)}.`;
    if (declared.has(name)) assigned.set(name, assignment);
    else if (from === "env") continue;
    else if (inputs.strict === false) warnings.push(describeWarning(assignment.span, undeclared));
    else problems.add(assignment.span, undeclared, didYouMean(name, declared.keys()));
  }

  const entries = Array.from(declared, ([name, variable]): [string, Value] => [
    name,
    problems.attempt(() => valueOf(variable, assigned.get(name), scope)) ?? null,
  ]);
  problems.throwIfAny();
  const values = reportAt(span, () => object(entries));

  const withValues = scope.with([["var", values]]);
  for (const variable of declared.values())
    validate(variable, assigned.get(variable.name)?.span ?? variable.span, withValues, problems);
  problems.throwIfAny();

  const fromFiles = entries.filter(([name]) => assigned.get(name)?.from === "file");
  return {
    values,
    warnings,
    flags: Object.fromEntries([...assigned.values()].flatMap((a) => ("text" in a ? [[a.name, a.text]] : []))),
    // Joining the texts of several files would repeat names, or mix JSON with HCL.
    fileText: files.length > 1 ? encodeJson(object(fromFiles)) : (files[0]?.text ?? ""),
  };
}

function valueOf(variable: Variable, assignment: Assignment | undefined, scope: Scope): Value {
  const { name, span, fallback } = variable;
  const type = variable.type ?? (fallback && typeLike(evaluate(fallback, scope)));
  const expression = assignment ? expressionOf(assignment, type) : fallback;
  if (!expression) {
    const hint = `Give it a default, or set it with -var, -var-file or NOMAD_VAR_${name}.`;
    fail(span, `Variable ${quote(name)} has no value.`, hint);
  }
  return evaluateAs(expression, scope, (value) => (type ? convert(value, type) : value));
}

/** A variable with no type takes its default's. */
function typeLike(value: Value): Type | undefined {
  if (value === null) return undefined;
  if (value instanceof Rational) return { kind: "number" };
  return { kind: typeof value === "string" ? "string" : typeof value === "boolean" ? "bool" : "any" };
}

function expressionOf(assignment: Assignment, type: Type | undefined): Expression {
  if (assignment.from === "file") return assignment.value;
  const isPlainText = !type || type.kind === "string" || type.kind === "number" || type.kind === "bool";
  return isPlainText ? literal(assignment.text, assignment.span) : parseExpression(assignment.span.source);
}

function validate({ name, validations }: Variable, blamed: Span, scope: Scope, problems: Problems): void {
  for (const { condition, message } of validations) {
    problems.attempt(() => {
      if (evaluateAs(condition, scope, asBool)) return;
      fail(blamed, `Variable ${quote(name)} is invalid: ${evaluateAs(message, scope, asString).trim()}`);
    });
  }
}
