// A job in HCL: one `job` block, and the variables and locals that it draws on.
import { quote, systemRandom } from "@drover/base";
import {
  type Block,
  type Body,
  didYouMean,
  fail,
  type Files,
  Problems,
  Scope,
  type Source,
  standardFunctions,
} from "@drover/hcl";
import { Job, parseJob } from "@drover/model";
import { decode, type Decoded } from "./decoding/decode.js";
import type { VariableInputs } from "./inputs/assignments.js";
import { resolveLocals } from "./inputs/locals.js";
import { resolveVariables, type Variables } from "./inputs/variables.js";
import { jobQuirks } from "./job-quirks.js";
import { withBlocksHandedDown } from "./handed-down.js";

const TOP_LEVEL = ["job", "variable", "variables", "locals"];

export function readHclJob(
  source: Source,
  body: Body,
  inputs: VariableInputs,
  files: Files | undefined,
): Decoded<typeof Job> & { readonly variables: Variables } {
  const block = jobBlockOf(body, source);
  const functions = standardFunctions({ random: systemRandom, files });
  const root = Scope.root({ functions });
  const variables = resolveVariables(body.blocks, inputs, root, block.span);
  // From here on, names such as `attr` and `NOMAD_PORT_http` are left for the scheduler and the client.
  const withVariables = root.with([["var", variables.values]], { functions, keepsUnknownNames: true });
  const scope = withVariables.with([["local", resolveLocals(body.blocks, withVariables, block.span)]]);
  const decoded = decode(Job, { block, scope }, { quirks: jobQuirks, judgedBy: parseJob });
  return {
    ...withBlocksHandedDown(decoded),
    variables,
    warnings: [...variables.warnings, ...decoded.warnings],
  };
}

export function jobBlockOf({ attributes, blocks }: Body, source: Source): Block {
  const problems = new Problems();
  const strays = [
    ...attributes,
    ...blocks.filter(({ type }) => !TOP_LEVEL.includes(type)).map(({ type, span }) => ({ name: type, span })),
  ];
  for (const { name, span } of strays) {
    const hint = TOP_LEVEL.includes(name) ? undefined : didYouMean(name, TOP_LEVEL);
    const rule = "A job file holds only job, variable, variables and locals blocks.";
    problems.add(span, `${quote(name)} cannot be set here.`, hint ?? rule);
  }
  const [job, second] = blocks.filter(({ type }) => type === "job");
  if (second) problems.add(second.span, "A file can hold only one job.");
  problems.throwIfAny();
  return job ?? fail({ source, start: 0, end: 0 }, "This file has no job.", 'Write job "NAME" { ... }.');
}
