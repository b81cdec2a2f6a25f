// Shows what the model finds in a record at the place in the file where it was written.
import { type HclError, locationOf, Problems, type Span } from "@drover/hcl";
import type { Block, Parsed, Problem } from "@drover/model";
import { nearestSpan, type Place } from "./place.js";

/** Throws all the problems as one error; if there are none, returns the warnings. */
export function judge(schema: Block, root: Place, { problems, warnings }: Parsed<unknown>): string[] {
  if (problems.length > 0) throw locatedError(schema, root, problems);
  return warnings.map(({ path, message }) => describeWarning(nearestSpan(schema, root, path), message));
}

export function locatedError(schema: Block, root: Place, problems: readonly Problem[]): HclError {
  const located = new Problems();
  for (const { path, message } of problems) located.add(nearestSpan(schema, root, path), message);
  return located.toError();
}

/** On one line, since warnings go to logs too. */
export function describeWarning(span: Span, message: string): string {
  return `${locationOf(span)}: ${message}`;
}
