// The way in for a job file, in HCL or JSON.
import { type Files, isJson, Source } from "@drover/hcl";
import { complete, Job, parseJob, Submission, type WrittenJob } from "@drover/model";
import type { Decoded } from "./decoding/decode.js";
import { judge } from "./decoding/judge.js";
import { readHclJob } from "./hcl-job.js";
import type { VariableInputs } from "./inputs/assignments.js";
import { readJsonJob } from "./json-job.js";

export interface JobFileInput {
  /** For messages. */
  readonly name: string;
  readonly bytes: Uint8Array;
  /** Without it, a file is still read as JSON if it starts with `{`. */
  readonly json?: boolean | undefined;
  readonly variables?: VariableInputs | undefined;
  /** For `file()` and its kin, which are refused without it. */
  readonly files?: Files | undefined;
}

export interface JobFile {
  /** As written, with no defaults. */
  readonly job: WrittenJob;
  readonly submission: Submission;
  /** Judges the job as a server would, and throws one error with each problem's place in the file. */
  check(): { warnings: string[] };
  /** The same for the syntax of its templates. */
  checkTemplates(): Promise<void>;
}

/** Throws an "invalid" error, ready to print, for a file that does not spell a job. */
export function readJobFile({ name, bytes, json, variables = {}, files }: JobFileInput): JobFile {
  const source = new Source(name, bytes);
  if (json || isJson(source)) {
    const decoded = readJsonJob(source);
    const hasVariables = Object.keys(variables.flags ?? {}).length > 0 || !!variables.files?.length;
    const unused = hasVariables ? ["A JSON job has no variables, so -var and -var-file have no effect."] : [];
    const submission = complete(Submission, { Source: source.text, Format: "json" });
    return jobFile({ ...decoded, warnings: [...unused, ...decoded.warnings] }, submission);
  }
  const decoded = readHclJob(source, variables, files);
  const { flags: VariableFlags, fileText: Variables } = decoded.variables;
  return jobFile(
    decoded,
    complete(Submission, { Source: source.text, Format: "hcl2", VariableFlags, Variables }),
  );
}

function jobFile({ written, place, warnings }: Decoded<typeof Job>, submission: Submission): JobFile {
  return {
    job: written,
    submission,
    check: () => ({ warnings: [...new Set([...warnings, ...judge(Job, place, parseJob(written))])] }),
    async checkTemplates() {
      if (!written.TaskGroups?.some(({ Tasks }) => Tasks?.some(({ Templates }) => Templates?.length))) return;
      const { withTemplatesChecked } = await import("./templates.js");
      judge(Job, place, withTemplatesChecked(parseJob(written)));
    },
  };
}
