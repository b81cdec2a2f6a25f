export { objectionTo, requireAdmissible } from "./admission.js";
export {
  type Credential,
  type ExpiringKind,
  hasLapsed,
  type NewToken,
  redeemable,
  requireBootstrappable,
} from "./commands/acl/tokens.js";
export type { CommandBody, CommandResult, CommandType } from "./commands/commands.js";
export { mayHoldTokens, spentTokens } from "./commands/derived-tokens.js";
export { requireRegistrable } from "./commands/jobs.js";
export { activeKey, isInUse, type Reencrypted, tokenHolder } from "./commands/keyring.js";
export { isOwner, requireOwner } from "./commands/nodes.js";
export { planRefusal } from "./commands/plans.js";
export { holdersOf, termsOfClaim, wishFor } from "./commands/storage/claims.js";
export { existingVolume, registered } from "./commands/storage/csi-volumes.js";
export { existingHostVolume, lacksHostVolume, usersOf } from "./commands/storage/host-volumes.js";
export { lockedVariable, type VariableOutcome } from "./commands/variables.js";
export { revertedTo } from "./commands/versions.js";
export { abandonedWork, dependencyJudge, type DependencyJudge } from "./dependencies.js";
export { activeDeployment, healthyCanaries } from "./deployments.js";
export { yetToLeave } from "./drains.js";
export { encodeEntry, type RequestTag, resultOf, type Verdict } from "./entry.js";
export { Garbage, GARBAGE_KINDS, type GarbageKind, NO_RETENTION, type Retention } from "./garbage.js";
export { isHeader } from "./header.js";
export {
  currentJob,
  isOfSystemJob,
  latestDeployment,
  nextVersion,
  numberedVersion,
  pluginJobs,
  specOf,
  systemJobs,
  taggedVersion,
  versionOf,
  versionsOf,
} from "./jobs.js";
export { findBrokenReference } from "./references.js";
export { Sandbox } from "./sandbox.js";
export type { PackedSlice, Slice } from "./snapshot.js";
export { type Cause, type Observed, ReplicatedState } from "./state.js";
export type { Position } from "./tables/sorted-keys.js";
export { comparePositions } from "./tables/timelines.js";
export type { Change, ReadonlyTable, Row } from "./tables/table.js";
export type { Changes, JobHead, LaunchRecord, Tables } from "./tables/tables.js";
export { isWaiting, lineKey, ONLY_ROW, roleKey } from "./tables/tables.js";
export type { ReplicatedTable } from "./commands/replicas.js";
export { countChildren } from "./derived/children.js";
export { JOINT_REPORTS_LEVEL, mustHeartbeat, type NodeReports } from "./commands/reports.js";
export { freePlaces, jobToSchedule, limitOn, waitFrom, waitOnSubmission } from "./waits.js";
