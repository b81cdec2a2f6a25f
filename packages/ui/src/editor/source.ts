// The text of a job, and the mistakes that an agent finds in it.
import { hasCode } from "@drover/base";
import type { BrowserCallOptions, BrowserDrover, Job } from "@drover/sdk/browser";

export interface Source {
  readonly text: string;
  /** As in a file of variables. */
  readonly variables: string;
}

export interface Mistake {
  /** From 1. */
  readonly line: number;
  readonly column: number;
  readonly message: string;
}

/** As it was submitted. If it came with no text, or has since been scaled, that is its JSON. */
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
    return { text, variables: withFlags(Variables, VariableFlags) };
  } catch (error) {
    if (!hasCode(error, "not-found")) throw error;
    return { text: JSON.stringify({ Job: job }, null, 2), variables: "" };
  }
}

/** A flag outranks a file, and its text is a string unless it is a list or a map. */
export function withFlags(file: string, flags: Readonly<Record<string, string>>): string {
  const literal = (text: string): string => JSON.stringify(text).replace(/([$%])\{/g, "$1$1{");
  const lines = Object.entries(flags).map(
    ([name, text]) => `${name} = ${/^\s*[[{]/.test(text) ? text : literal(text)}`,
  );
  const outranked = (line: string): boolean =>
    Object.hasOwn(flags, /^([\w-]+)\s*=(?!.*(?:[[{(,]|<<-?\w+)\s*$)/.exec(line)?.[1] ?? "");
  return [...file.split("\n").filter((line) => !outranked(line)), ...lines].join("\n").trim();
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
