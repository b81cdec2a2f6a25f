// A job in HCL1, which Nomad read until 1.9. Such a file needs no flag: it is known by not being HCL2.
import { fail, HclError, parseLegacyBody, type Problem, Scope, type Source } from "@drover/hcl";
import { Job, parseJob } from "@drover/model";
import { decode, type Decoded, liftLabels } from "./decoding/decode.js";
import { describeWarning } from "./decoding/judge.js";
import { jobBlockOf } from "./hcl-job.js";
import { jobQuirks } from "./job-quirks.js";
import { withVaultHandedDown } from "./vault-blocks.js";

/** HCL1 would take these for text, and so hide a mistake in a file that was meant as HCL2. */
const ONLY_IN_HCL2 =
  /^[ \t]*(variables?|locals|dynamic)\s["{]|(?<!\$)\$\{\s*(var\.|local\.|\w+\()|%\{~?\s*(if|for)\s/m;

export function readLegacyJob(source: Source): Decoded<typeof Job> {
  const body = parseLegacyBody(source);
  const stray = body.blocks.find(({ type }) => type !== "job");
  if (stray) fail(stray.span, "A job file in HCL1 holds only a job block.");
  const scope = Scope.root();
  const blocks = body.blocks.flatMap((block) => liftLabels({ block, scope }).map((one) => one.block));
  const block = jobBlockOf({ ...body, blocks }, source);
  const decoded = decode(
    Job,
    { block, scope },
    { quirks: jobQuirks, judgedBy: parseJob, isLegacy: true, isLegacyJob: true },
  );
  return { ...decoded, ...withVaultHandedDown(decoded) };
}

/** `why` is what makes it no HCL2. Undefined if it is no HCL1 either; an error if it is, but has mistakes. */
export function asLegacyJob(source: Source, why: Problem): Decoded<typeof Job> | HclError | undefined {
  if (ONLY_IN_HCL2.test(source.text) || outcomeOf(() => parseLegacyBody(source)) instanceof HclError)
    return undefined;
  const decoded = outcomeOf(() => readLegacyJob(source));
  if (decoded instanceof HclError) return decoded;
  const warning = describeWarning(
    why.span,
    `The file was read as HCL1, since it is not valid HCL2. ${why.message}`,
  );
  return { ...decoded, warnings: [warning, ...decoded.warnings] };
}

export function outcomeOf<T>(read: () => T): T | HclError {
  try {
    return read();
  } catch (error) {
    if (error instanceof HclError) return error;
    throw error;
  }
}
