// The text of a job, and the mistakes that an agent finds in it.
import { type Dictionary, hasCode } from "@drover/base";
import type { BrowserCallOptions, BrowserDrover, Job } from "@drover/sdk/browser";

export interface Source {
  readonly text: string;
  /** As in a file of variables. */
  readonly variables: string;
  /** As given by `-var`. They outrank the others. */
  readonly flags: Dictionary<string>;
}

export interface Mistake {
  /** From 1. */
  readonly line: number;
  readonly column: number;
  readonly message: string;
}

/** As it was submitted. If it came with no text, that is its JSON. */
export async function readSource(
  drover: BrowserDrover,
  job: Job,
  options: BrowserCallOptions,
): Promise<Source> {
  try {
    const {
      Source: text,
      Variables,
      VariableFlags,
    } = await drover.jobs.submission({ id: job.ID, namespace: job.Namespace, version: job.Version }, options);
    return { text, variables: Variables, flags: VariableFlags };
  } catch (error) {
    if (!hasCode(error, "not-found")) throw error;
    return { text: JSON.stringify({ Job: job }, null, 2), variables: "", flags: {} };
  }
}

/** Each begins with its place, and may end with a hint. The excerpt between is left out: the line itself is there to see. */
export function mistakesIn(said: string): Mistake[] {
  return [...said.matchAll(/^input\.hcl:(\d+):(\d+): (.*(?:\n.+)*)/gm)].map(
    ([, line, column, rest = ""]) => ({
      line: Number(line),
      column: Number(column),
      message: rest
        .split("\n")
        .filter((row) => !/^ +\d* \| /.test(row))
        .join(" "),
    }),
  );
}
