// Why a plan left some of a job's allocations without a node.
import { compareText, present } from "@drover/base";
import {
  type Allocation,
  groupOf,
  isTerminal,
  type Job,
  jobKey,
  type NodeVerdict,
  type PlacementDiagnosis,
  runsOnEveryNode,
} from "@drover/model";
import { Draft } from "../placement/draft.js";
import type { Site } from "../placement/occupancy.js";
import type { Brief, Schedule } from "../plans/schedule.js";
import { isOfVersion } from "../reconciler/deployment.js";
import { causesOf, type Miss } from "./causes.js";
import { distanceOf, Examiner } from "./examiner.js";

export type JobBrief = Brief & { readonly job: Job };

/** It keeps what it found on each node, nearest first, for the search for a remedy. */
export interface Diagnosis {
  readonly report: PlacementDiagnosis;
  readonly misses: readonly Miss[];
}

const NODES_BETWEEN_PAUSES = 2000;

/** `made` is the plan for this very brief. */
export function* diagnose(brief: JobBrief, made: Schedule): Generator<void, Diagnosis[]> {
  const sites = [...brief.nodes.sites].sort((a, b) => byName(a, b));
  const diagnoses: Diagnosis[] = [];
  for (const [TaskGroup, { CoalescedFailures }] of Object.entries(made.outcome.FailedTGAllocs)) {
    const examine = examinerOf(brief, made, TaskGroup);
    const misses: Miss[] = [];
    for (const [at, site] of sites.entries()) {
      const miss = examine(site);
      if (miss.shortcomings.length > 0 && !miss.isSeated) misses.push(miss);
      if (at % NODES_BETWEEN_PAUSES === NODES_BETWEEN_PAUSES - 1) yield;
    }
    const Causes = causesOf(misses, sites.length);
    const [nearest] = misses.sort((a, b) => distanceOf(a.shortcomings) - distanceOf(b.shortcomings));
    const NearestMiss = nearest ? verdictOn(nearest) : null;
    diagnoses.push({ report: { TaskGroup, Unplaced: CoalescedFailures + 1, Causes, NearestMiss }, misses });
  }
  return diagnoses;
}

/** Whether one node could take a group's next allocation, whether or not the group wants one. */
export function judgeNode(brief: JobBrief, made: Schedule, groupName: string, site: Site): NodeVerdict {
  // What a plan would place is not on the node, and may never be.
  const draft = new Draft(brief.nodes, brief.tables.allocations.by("job", jobKey(brief)));
  const standing = made.changesAnything ? { ...made, draft, parts: [] } : made;
  return verdictOn(examinerOf(brief, standing, groupName)(site));
}

function examinerOf(
  brief: JobBrief,
  { draft, stranded, parts }: Schedule,
  groupName: string,
): (site: Site) => Miss & { readonly isSeated: boolean } {
  const { job, index, leaver } = stranded.get(groupName) ?? { job: brief.job, index: 0, leaver: undefined };
  const group = present(groupOf(job, groupName), "only a job's groups are placed");
  const examiner = new Examiner(job, group, index, { ...brief, draft });
  const isEverywhere = runsOnEveryNode(job.Type);
  const batches = parts.flatMap(({ Placements }) => Placements).filter((one) => one.TaskGroup === groupName);
  const placedOn = new Set(batches.flatMap(({ Allocations }) => Allocations.map(({ NodeID }) => NodeID)));
  const holdersAt = (nodeId: string): Allocation[] =>
    brief.tables.allocations
      .by("node", nodeId)
      .filter((one) => jobKey(one) === jobKey(brief) && one.TaskGroup === groupName && !isTerminal(one));

  return (site) => {
    const { node } = site.room;
    const leavers = isEverywhere ? holdersAt(node.ID) : leaver ? [leaver] : [];
    const restorers = leavers.map((one) => draft.remove(one));
    const isSeated = isEverywhere && (placedOn.has(node.ID) || leavers.some((one) => isOfVersion(one, job)));
    const shortcomings = isEverywhere && placedOn.has(node.ID) ? [] : examiner.examine(site);
    for (const restore of restorers) restore();
    return { node, shortcomings, isSeated };
  };
}

function verdictOn({ node, shortcomings }: Miss): NodeVerdict {
  const Objections = shortcomings.map(({ Kind, Wanted, Actual, Description }) => ({
    Kind,
    Wanted,
    Actual,
    Description,
  }));
  return { NodeID: node.ID, NodeName: node.Name, Objections };
}

function byName({ room: { node: a } }: Site, { room: { node: b } }: Site): number {
  return compareText(a.Name, b.Name) || compareText(a.ID, b.ID);
}
