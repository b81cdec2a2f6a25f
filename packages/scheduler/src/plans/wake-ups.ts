// Which blocked jobs a change to the state may have let in.
import type { Change, Changes } from "@drover/fsm";
import { type Allocation, type Evaluation, isClientTerminal, takesPlacements } from "@drover/model";
import { wasCrowdedOut } from "../placement/distinct.js";
import { isAboutVolumes } from "../placement/volumes.js";

/** Undefined if none. */
export function whoMayFitAfter(changes: Changes): ((blocked: Evaluation) => boolean) | undefined {
  const { nodes, allocations, schedulerConfig } = changes;
  if (schedulerConfig.length > 0 || nodes.some(({ after }) => after && takesPlacements(after)))
    return () => true;
  // A node that takes nothing new still counts towards `distinct_property`, by whatever value it has now.
  if (nodes.length > 0 || allocations.some(mayMakeWay))
    return ({ FailedTGAllocs }) => Object.values(FailedTGAllocs).some(wasCrowdedOut);
  if (!mayFreeVolumes(changes)) return undefined;
  return ({ FailedTGAllocs }) =>
    Object.values(FailedTGAllocs).some(({ ConstraintFiltered }) =>
      Object.keys(ConstraintFiltered).some(isAboutVolumes),
    );
}

export function mayFreeVolumes({ csiVolumes, csiPlugins, volumeClaims, hostVolumes }: Changes): boolean {
  return (
    csiPlugins.length > 0 ||
    volumeClaims.some(({ after }) => !after) ||
    hostVolumes.some(({ after }) => after?.State === "ready") ||
    csiVolumes.some(({ before, after }) => after && after.ModifyIndex !== before?.ModifyIndex)
  );
}

/** It has gone; or it is leaving or has a new version, perhaps of lower priority, so that it can be preempted. */
function mayMakeWay({ before, after }: Change<Allocation>): boolean {
  if (!before || isClientTerminal(before)) return false;
  return (
    !after ||
    isClientTerminal(after) ||
    after.JobVersion !== before.JobVersion ||
    after.DesiredStatus !== before.DesiredStatus
  );
}
