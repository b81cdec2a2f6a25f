// A job in HCL1, which Nomad read until 1.9. Such a file needs no flag: it is known by not being HCL2.
import { type Body, fail, HclError, parseLegacyBody, type Problem, Scope, type Source } from "@drover/hcl";
import { Job, parseJob } from "@drover/model";
import { decode, type Decoded, liftLabels } from "./decoding/decode.js";
import { describeWarning } from "./decoding/judge.js";
import { jobBlockOf } from "./hcl-job.js";
import { jobQuirks } from "./job-quirks.js";
import { withBlocksHandedDown } from "./handed-down.js";

/** HCL1 would take these for text, and so hide a mistake in a file that was meant as HCL2. */
const EXPRESSIONS = /(?<!\$)\$\{\s*(var\.|local\.|\w+\s*\()|%\{~?\s*(if|for)\s/;
const DIFFERENCES = 'In HCL1, true becomes "1" in text, and $${ and %%{ stay as they are.';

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
  return { ...decoded, ...withBlocksHandedDown(decoded) };
}

/** `why` is what makes it no HCL2. Undefined if it is no HCL1 either; an error if it is, but has mistakes. */
export function asLegacyJob(source: Source, why: Problem): Decoded<typeof Job> | HclError | undefined {
  if (EXPRESSIONS.test(source.text)) return undefined;
  const body = outcomeOf(() => parseLegacyBody(source));
  if (body instanceof HclError || hasModernBlocks(body)) return undefined;
  const decoded = outcomeOf(() => readLegacyJob(source));
  if (decoded instanceof HclError) return decoded;
  const warning = describeWarning(
    why.span,
    `The file was read as HCL1, since it is not valid HCL2. ${why.message} ${DIFFERENCES}`,
  );
  return { ...decoded, warnings: [warning, ...decoded.warnings] };
}

function hasModernBlocks({ blocks }: Body): boolean {
  return blocks.some(({ type, body }) => /^(variables?|locals|dynamic)$/.test(type) || hasModernBlocks(body));
}

export function outcomeOf<T>(read: () => T): T | HclError {
  try {
    return read();
  } catch (error) {
    if (error instanceof HclError) return error;
    throw error;
  }
}
