// The way in for a job file, in HCL or JSON.
import { type Body, type Files, HclError, isJson, parseBody, Source } from "@drover/hcl";
import { complete, isEqual, isZero, Job, parseJob, Submission, type WrittenJob } from "@drover/model";
import type { Decoded } from "./decoding/decode.js";
import { judge } from "./decoding/judge.js";
import { readHclJob } from "./hcl-job.js";
import type { VariableInputs } from "./inputs/assignments.js";
import { readJsonJob } from "./json-job.js";
import { asLegacyJob, outcomeOf, readLegacyJob } from "./legacy-job.js";

const LOOSE_BRACE = "Only a block of one attribute can share lines with its braces.";
const ESCAPES = /\$\$\{|%%\{/;

export interface JobFileInput {
  /** For messages. */
  readonly name: string;
  readonly bytes: Uint8Array;
  /** Without it, a file is still read as JSON if it starts with `{`. */
  readonly json?: boolean | undefined;
  /** Without it, a file is still read as HCL1 if it is valid only as that. */
  readonly hcl1?: boolean | undefined;
  readonly variables?: VariableInputs | undefined;
  /** For `file()` and its kin, which are refused without it. */
  readonly files?: Files | undefined;
}

export interface JobFile {
  /** As written, with no defaults. */
  readonly job: WrittenJob;
  readonly submission: Submission;
  /** About how it was read. `check` gives them too. */
  readonly warnings: readonly string[];
  /** Judges the job as a server would, and throws one error with each problem's place in the file. */
  check(): { warnings: string[] };
  /** The same for the syntax of its templates. */
  checkTemplates(): Promise<void>;
}

/** Throws an "invalid" error, ready to print, for a file that does not spell a job. */
export function readJobFile(input: JobFileInput): JobFile {
  const source = new Source(input.name, input.bytes);
  if (input.json || isJson(source)) return withoutVariables(readJsonJob(source), source, "json", input);
  if (input.hcl1) return withoutVariables(readLegacyJob(source), source, "hcl1", input);

  const body = outcomeOf(() => parseBody(source));
  const modern = body instanceof HclError ? body : outcomeOf(() => fromHcl2(source, body, input));
  // A brace out of place says less about the language than HCL2's escapes do.
  const loose = body instanceof HclError || ESCAPES.test(source.text) ? undefined : body.looseBrace;
  const flaw =
    modern instanceof HclError ? modern.problems[0] : loose && { span: loose, message: LOOSE_BRACE };
  const legacy = flaw && asLegacyJob(source, flaw);
  if (
    legacy &&
    !(legacy instanceof HclError) &&
    (modern instanceof HclError || !isEqual(modern.job, legacy.written))
  )
    return withoutVariables(legacy, source, "hcl1", input);
  // The reading that got further has more to say.
  if (body instanceof HclError && legacy instanceof HclError) throw legacy;
  if (modern instanceof HclError) throw modern;
  return modern;
}

function fromHcl2(source: Source, body: Body, { variables = {}, files }: JobFileInput): JobFile {
  const decoded = readHclJob(source, body, variables, files);
  const { flags: VariableFlags, fileText: Variables } = decoded.variables;
  return jobFile(
    decoded,
    complete(Submission, { Source: source.text, Format: "hcl2", VariableFlags, Variables }),
  );
}

function withoutVariables(
  decoded: Decoded<typeof Job>,
  source: Source,
  Format: "json" | "hcl1",
  { variables }: JobFileInput,
): JobFile {
  const areGiven = !isZero(variables?.flags) || !isZero(variables?.files);
  const unused = `A job in ${Format.toUpperCase()} has no variables, so -var and -var-file have no effect.`;
  const warnings = areGiven ? [unused, ...decoded.warnings] : decoded.warnings;
  return jobFile({ ...decoded, warnings }, complete(Submission, { Source: source.text, Format }));
}

function jobFile({ written, place, warnings }: Decoded<typeof Job>, submission: Submission): JobFile {
  return {
    job: written,
    submission,
    warnings,
    check: () => ({ warnings: [...new Set([...warnings, ...judge(Job, place, parseJob(written))])] }),
    async checkTemplates() {
      if (!written.TaskGroups?.some(({ Tasks }) => Tasks?.some(({ Templates }) => Templates?.length))) return;
      const { withTemplatesChecked } = await import("./templates.js");
      judge(Job, place, withTemplatesChecked(parseJob(written)));
    },
  };
}
