export { filesIn } from "@drover/hcl";
export { decode, type Decoded, type Dialect } from "./decoding/decode.js";
export { type Place, placeAt } from "./decoding/place.js";
export { describeWarning, judge } from "./decoding/judge.js";
export type { VariableInputs } from "./inputs/assignments.js";
export { type JobFile, type JobFileInput, readJobFile } from "./job-file.js";
export { readPolicyRules } from "./policy-rules.js";
export { readSpecFile } from "./spec-file.js";
export { readVariableFile } from "./variable-file.js";
