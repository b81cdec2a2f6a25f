import type { Block, Infer } from "./block.js";
import { check } from "./check.js";
import { complete } from "./complete.js";
import { describeProblem, invalid, type Problem } from "./problem.js";
import { reader } from "./read.js";

/** A problem, with the sentence that also says where it is. */
export interface Finding extends Problem {
  readonly description: string;
}

export interface Parsed<T> {
  /** Undefined exactly when there are problems. */
  readonly record: T | undefined;
  readonly problems: readonly Finding[];
  readonly warnings: readonly Finding[];
}

/** Makes the whole way in for a block: read untrusted JSON, complete it, and check it. */
export function parser<B extends Block>(block: B): (json: unknown) => Parsed<Infer<B>> {
  const read = reader(block);
  return (json) => {
    const describe = (problem: Problem): Finding => ({
      ...problem,
      description: describeProblem(block, json, problem),
    });
    const reading = read(json);
    if (reading.problems)
      return { record: undefined, problems: reading.problems.map(describe), warnings: [] };
    const record = complete(block, reading.written);
    const { problems, warnings } = check(block, reading.written, record);
    return {
      record: problems.length === 0 ? record : undefined,
      problems: problems.map(describe),
      warnings: warnings.map(describe),
    };
  };
}

/** The record, or an error that lists what is wrong with `subject`, such as "The job". */
export function accepted<T>(subject: string, { record, problems }: Parsed<T>): T {
  if (record !== undefined) return record;
  throw invalid(
    subject,
    problems.map(({ description }) => description),
  );
}
