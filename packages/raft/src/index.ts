export type * from "./contract.js";
export { launchRaft } from "./thread/start.js";
export { MAX_COMMAND_BYTES } from "./tuning.js";
export { plainMember } from "./core/entry.js";
