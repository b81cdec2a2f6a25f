// The `variable` and `variables` blocks of a job file.
import { quote } from "@drover/base";
import {
  type Attribute,
  type Block,
  didYouMean,
  evaluateType,
  type Expression,
  fail,
  type Problems,
  type Scope,
  type Span,
  type Type,
} from "@drover/hcl";

export interface Variable {
  readonly name: string;
  readonly span: Span;
  readonly type?: Type | undefined;
  readonly fallback?: Expression | undefined;
  readonly validations: readonly Validation[];
}

interface Validation {
  readonly condition: Expression;
  readonly message: Expression;
}

export function declaredVariables(
  blocks: readonly Block[],
  scope: Scope,
  problems: Problems,
): Map<string, Variable> {
  const variables = new Map<string, Variable>();
  const declare = (block: Block): Variable[] => {
    if (block.type === "variable") return [variableOf(block, scope)];
    if (block.type !== "variables") return [];
    return definitionsIn(block).map(({ name, span, value }) => ({
      name,
      span,
      fallback: value,
      validations: [],
    }));
  };
  for (const variable of blocks.flatMap((block) => problems.attempt(() => declare(block)) ?? [])) {
    if (variables.has(variable.name))
      problems.add(variable.span, `Variable ${quote(variable.name)} is already declared.`);
    variables.set(variable.name, variable);
  }
  return variables;
}

/** The attributes of a block that is only a list of `name = value`. */
export function definitionsIn({ type, labels, body, span }: Block): readonly Attribute[] {
  if (labels.length > 0) fail(span, `${type} takes no name: write ${type} { ... }.`);
  const [stray] = body.blocks;
  if (stray) fail(stray.span, `${type} holds no blocks: write ${stray.type} = { ... }.`);
  return body.attributes;
}

function variableOf(block: Block, scope: Scope): Variable {
  const { labels, body, span } = block;
  const [name] = labels;
  if (!name || labels.length > 1) fail(span, 'variable takes one name: write variable "NAME" { ... }.');
  const [type, fallback] = settingsOf(block, ["type", "default", "description"], ["validation"]);
  return {
    name,
    span,
    type: type && evaluateType(type, scope),
    fallback,
    validations: body.blocks.map(validationOf),
  };
}

function validationOf(block: Block): Validation {
  const [condition, message] = settingsOf(block, ["condition", "error_message"], []);
  if (!condition || !message) fail(block.span, "validation needs both condition and error_message.");
  return { condition, message };
}

/** The value of each of `names`, from a block that holds nothing but those and `blockTypes`. */
function settingsOf(
  { type, body }: Block,
  names: string[],
  blockTypes: string[],
): (Expression | undefined)[] {
  const refuse = (name: string, span: Span): never =>
    fail(span, `There is no ${quote(name)} in ${type}.`, didYouMean(name, [...names, ...blockTypes]));
  for (const { name, span } of body.attributes) if (!names.includes(name)) refuse(name, span);
  for (const { type: name, span } of body.blocks) {
    if (names.includes(name)) fail(span, `${name} is an attribute: write ${name} = ...`);
    if (!blockTypes.includes(name)) refuse(name, span);
  }
  return names.map((wanted) => body.attributes.find(({ name }) => name === wanted)?.value);
}
