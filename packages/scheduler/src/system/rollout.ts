// How far a group may go towards a new version. A node has one seat, so even a canary takes an old allocation's place.
import { after, type Duration, groupBy, lookUp, nanos, seconds } from "@drover/base";
import {
  type Allocation,
  countsAsHealthy,
  type DeploymentGoal,
  isCanary,
  isOutForRoll,
  type Update,
} from "@drover/model";
import { isOfVersion } from "../reconciler/deployment.js";
import type { Booking, Successor, Wanted } from "../reconciler/situation.js";
import type { Seating } from "./seating.js";
import type { SystemGroupSituation } from "./situation.js";

/** Every job that sets no `stagger` has this one, and is paced by health alone. */
const UNSET_STAGGER = seconds(30);

export interface Rollout {
  readonly inPlace: readonly Allocation[];
  readonly wanted: readonly Wanted[];
  readonly destructive: readonly Successor[];
  readonly allowance: number;
  readonly isCanarying: boolean;
  readonly bookings: readonly Booking[];
  /** All that the deployment is to do, as the nodes are now. */
  readonly goal: DeploymentGoal | undefined;
  readonly isSettled: boolean;
}

/** What there is to do, on the nodes that are open and may have room. */
interface Work {
  readonly inPlace: readonly Allocation[];
  /** In the order in which they go. */
  readonly outdated: readonly Allocation[];
  readonly vacancies: Seating["vacancies"];
  /** Those that the current deployment counts on. */
  readonly members: readonly Allocation[];
}

export function assessRollout(seating: Seating, situation: SystemGroupSituation): Rollout {
  const { job, group, current, isTrial } = situation;
  const work = workIn(seating, situation);
  const { inPlace, outdated, vacancies, members } = work;
  const strategy = group.Update?.MaxParallel ? group.Update : undefined;
  const goal = strategy && goalOf(strategy, work, situation);

  const isHalted = current?.Status === "paused" || current?.Status === "failed";
  const isCanarying = !!goal?.DesiredCanaries && !lookUp(current?.TaskGroups, group.Name)?.Promoted;
  const lacking = isCanarying && !isHalted ? goal.DesiredCanaries - members.filter(isCanary).length : 0;
  // Vacant seats make the cheapest canaries. The rest go back to the version that can be trusted.
  const wanted = vacancies.map(({ nodeId, previous }, i): Wanted => {
    const canary = i < lacking;
    const keepsVersion = (isHalted || isCanarying) && !canary && !!previous && !isOfVersion(previous, job);
    return { index: 0, nodeId, canary, keepsVersion, ...(previous && { previous }) };
  });

  const resting = strategy ? members.filter((one) => isResting(one, strategy, situation)) : [];
  const unproven = members.filter((one) => !countsAsHealthy(one)).length + inPlace.length + wanted.length;
  const limit = (strategy?.MaxParallel ?? Infinity) - unproven - resting.length;
  const isFailing = members.some(({ DeploymentStatus }) => DeploymentStatus?.Healthy === false);
  const allowance =
    isHalted || isFailing ? 0 : Math.max(0, isCanarying ? Math.min(limit, lacking - wanted.length) : limit);
  const destructive = outdated
    .slice(0, isTrial && !isHalted ? Infinity : allowance)
    .map((previous) => ({ index: 0, nodeId: previous.NodeID, canary: isCanarying, previous }));

  return {
    inPlace,
    wanted,
    destructive,
    allowance,
    isCanarying,
    bookings: strategy && outdated.length > destructive.length ? nextSet(resting, strategy, situation) : [],
    goal,
    isSettled: inPlace.length + outdated.length + vacancies.length === 0 && members.every(countsAsHealthy),
  };
}

function workIn({ present, away, spent, vacancies }: Seating, situation: SystemGroupSituation): Work {
  const { territory, verdictOn, current } = situation;
  const verdicts = groupBy(present, verdictOn);
  const open = new Set(verdicts.has("destructive") ? territory.open : []);
  const full = territory.crowding?.full;
  const outdated = (verdicts.get("destructive") ?? []).filter(
    ({ NodeID }) => open.has(NodeID) && !full?.has(NodeID),
  );
  const counted = [...present, ...away.filter(countsAsHealthy), ...spent];
  return {
    inPlace: verdicts.get("in-place") ?? [],
    // What an earlier release or a roll has left in doubt goes first, since that takes nothing more down.
    outdated: [...outdated.filter(isInDoubt), ...outdated.filter((one) => !isInDoubt(one))],
    vacancies: vacancies.filter(({ nodeId }) => !full?.has(nodeId)),
    members: counted.filter(({ DeploymentID }) => DeploymentID === current?.ID),
  };
}

function isInDoubt(allocation: Allocation): boolean {
  if (isCanary(allocation) || isOutForRoll(allocation)) return true;
  return allocation.DeploymentID !== "" && !allocation.DeploymentStatus?.Healthy;
}

function goalOf(strategy: Update, work: Work, situation: SystemGroupSituation): DeploymentGoal | undefined {
  const { job, group, current, allocations } = situation;
  const { inPlace, outdated, vacancies, members } = work;
  const progress = lookUp(current?.TaskGroups, group.Name);
  const isNew = vacancies.length > 0 && !allocations.some((one) => isOfVersion(one, job));
  if (!progress && !isNew && inPlace.length + outdated.length === 0) return undefined;

  const { AutoRevert, AutoPromote, ProgressDeadline } = strategy;
  const DesiredTotal = members.length + inPlace.length + outdated.length + vacancies.length;
  return {
    DesiredTotal,
    DesiredCanaries: canariesAmong(DesiredTotal, strategy, work, situation),
    AutoRevert,
    AutoPromote,
    ProgressDeadline: nanos(ProgressDeadline && ProgressDeadline + staggerOf(strategy)),
  };
}

/** Once set, their number falls if there are too few nodes left, and never rises. */
function canariesAmong(
  total: number,
  { Canary: percent, MaxParallel }: Update,
  { outdated, vacancies, members }: Work,
  { job, group, current }: SystemGroupSituation,
): number {
  const progress = lookUp(current?.TaskGroups, group.Name);
  const possible = members.filter(isCanary).length + outdated.length + vacancies.length;
  if (progress?.Promoted) return Math.min(progress.DesiredCanaries, total);
  if (progress?.DesiredCanaries) return Math.max(1, Math.min(progress.DesiredCanaries, possible));
  // A version that has succeeded before needs none to reach the nodes that it missed.
  if (outdated.length === 0 || job.Stable) return 0;
  return Math.min(Math.ceil((total * percent) / 100), MaxParallel, possible);
}

function staggerOf({ Stagger }: Update): Duration {
  return Stagger === UNSET_STAGGER ? nanos(0) : Stagger;
}

/** Whether it is healthy, but replaced another less than `stagger` ago. */
function isResting(
  member: Allocation,
  strategy: Update,
  { now, evaluationIds }: SystemGroupSituation,
): boolean {
  if (member.PreviousAllocation === "" || !countsAsHealthy(member) || staggerOf(strategy) === 0) return false;
  return now < after(member.CreateTime, strategy.Stagger) && !evaluationIds.has(member.FollowupEvalID);
}

/** Books a pass for when the first of them has rested, unless one is booked. */
function nextSet(
  resting: readonly Allocation[],
  { Stagger }: Update,
  { isPending }: SystemGroupSituation,
): Booking[] {
  const present = resting.filter(({ ClientStatus }) => ClientStatus !== "unknown");
  const [first] = present.toSorted((a, b) => a.CreateTime - b.CreateTime);
  if (!first || present.some(({ FollowupEvalID }) => isPending(FollowupEvalID))) return [];
  const allocations = present.filter(({ CreateTime }) => CreateTime === first.CreateTime);
  return [{ purpose: "stagger", at: after(first.CreateTime, Stagger), allocations }];
}
