export type { CommandBody, CommandResult, CommandType } from "./commands/commands.js";
export { requireOwner } from "./commands/nodes.js";
export { planRefusal } from "./commands/plans.js";
export { encodeEntry, type RequestTag, resultOf, type Verdict } from "./entry.js";
export { currentJob, latestDeployment, nextVersion, versionOf, versionsOf } from "./jobs.js";
export { type Observed, ReplicatedState } from "./state.js";
export type { Change, ReadonlyTable, Row } from "./tables/table.js";
export type { Changes, JobHead, Tables } from "./tables/tables.js";
