// How far a group may go towards a new version: its canaries, and the pace of its updates.
import { groupBy, lookUp } from "@drover/base";
import {
  type Allocation,
  awaitsPromotion,
  type DeploymentGoal,
  isOutForRoll,
  type Update,
} from "@drover/model";
import { isOfVersion } from "./deployment.js";
import { canaryIndexes, indexOf, lowestFirst } from "./names.js";
import type { Roster } from "./roster.js";
import type { GroupSituation, Successor, Wanted } from "./situation.js";
import type { Slots } from "./slots.js";

export interface Rollout {
  readonly inPlace: readonly Allocation[];
  /** Those that need a destructive update, now or later. */
  readonly outdated: readonly Allocation[];
  readonly lacksCanaries: boolean;
  readonly newCanaries: readonly Wanted[];
  /** From the pass that first asks for canaries, until they are promoted. */
  readonly isCanarying: boolean;
  /** A group that is held replaces what fails, moves or is lost, and otherwise stands still. */
  readonly isHeld: boolean;
}

export function hasUnpromotedCanaries({ current, group }: GroupSituation): boolean {
  return awaitsPromotion(lookUp(current?.TaskGroups, group.Name));
}

export function assessRollout({ canaries }: Roster, slots: Slots, situation: GroupSituation): Rollout {
  const { current, group, verdictOn } = situation;
  const verdicts = groupBy(slots.kept, verdictOn);
  const outdated = verdicts.get("destructive") ?? [];
  const wantsCanaries = outdated.length > 0 && !lookUp(current?.TaskGroups, group.Name)?.Promoted;
  const lacking = wantsCanaries ? (strategyOf(situation)?.Canary ?? 0) - canaries.size : 0;
  const isHalted = current?.Status === "paused" || current?.Status === "failed";
  const isCanarying = lacking > 0 || hasUnpromotedCanaries(situation);
  const names = { count: group.Count, taken: slots.taken, outdated, canaries };
  return {
    inPlace: verdicts.get("in-place") ?? [],
    outdated,
    lacksCanaries: lacking > 0,
    newCanaries: canaryIndexes(isHalted ? 0 : lacking, names).map((index) => ({ index, canary: true })),
    isCanarying,
    isHeld: isHalted || isCanarying,
  };
}

/** How many more may be taken down. `placements` of this pass use up the limit too. */
export function allowanceOf(
  { isHeld }: Rollout,
  slots: Slots,
  placements: number,
  situation: GroupSituation,
): number {
  if (isHeld) return 0;
  const strategy = strategyOf(situation);
  if (!strategy) return Infinity;
  const health = [...slots.kept, ...slots.awaited]
    .filter(({ DeploymentID }) => DeploymentID === situation.current?.ID)
    .map(({ DeploymentStatus }) => DeploymentStatus?.Healthy);
  if (health.includes(false)) return 0;
  const undecided = health.filter((healthy) => healthy === undefined).length;
  return Math.max(0, strategy.MaxParallel - undecided - placements);
}

export function destructiveUpdates({ outdated }: Rollout, allowance: number): Successor[] {
  return lowestFirst(outdated)
    .sort((a, b) => Number(isOutForRoll(b)) - Number(isOutForRoll(a)))
    .slice(0, allowance)
    .map((previous) => ({ index: indexOf(previous), canary: false, previous }));
}

/** `work` is all that the group has yet to update or place. */
export function goalOf(
  rollout: Rollout,
  work: number,
  situation: GroupSituation,
): DeploymentGoal | undefined {
  const { job, allocations } = situation;
  const strategy = strategyOf(situation);
  if (!strategy || work === 0) return undefined;
  const isUpdate = rollout.inPlace.length + rollout.outdated.length > 0;
  if (!isUpdate && allocations.some((allocation) => isOfVersion(allocation, job))) return undefined;
  const { Canary, AutoRevert, AutoPromote, ProgressDeadline } = strategy;
  const DesiredCanaries = rollout.lacksCanaries ? Canary : 0;
  return { DesiredTotal: work, DesiredCanaries, AutoRevert, AutoPromote, ProgressDeadline };
}

function strategyOf({ group }: GroupSituation): Update | undefined {
  return group.Update?.MaxParallel ? group.Update : undefined;
}
