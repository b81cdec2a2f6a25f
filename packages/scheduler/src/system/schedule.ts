// A node without room must neither hold a deployment up nor count towards it, and only placing tells which those
// are. So when something finds no room, a trial of all updates names the full nodes, and the plan is made again.
import { lookUp } from "@drover/base";
import type { EvaluationTrigger, Job, Outcome, TaskGroup } from "@drover/model";
import type { Brief, Schedule } from "../plans/schedule.js";
import type { GroupChanges, Reconciliation, Situation } from "../reconciler/situation.js";
import { reconcileSystem } from "./reconcile.js";
import type { Crowding, Territory } from "./situation.js";
import { surplusOf } from "./surplus.js";
import { territoryOf } from "./territory.js";

/** What a user or a node brings about. A dry run has no trigger. */
const REVIVING = new Set<EvaluationTrigger | undefined>([
  "job-register",
  "job-scaling",
  "job-admitted",
  "node-update",
  "reconnect",
  "failed-follow-up",
  undefined,
]);

type Planner = (
  brief: Brief,
  reconcile: (situation: Situation) => Reconciliation,
) => Generator<void, Schedule>;

export function* scheduleOnEveryNode(brief: Brief, job: Job, plan: Planner): Generator<void, Schedule> {
  const { tables, evaluationIds } = brief;
  const revives = evaluationIds.some((id) => REVIVING.has(tables.evaluations.get(id)?.TriggeredBy));
  let asked: readonly GroupChanges[] = [];
  const attempt = (isTrial: boolean, crowdings?: Map<string, Crowding>): Generator<void, Schedule> =>
    plan(brief, (situation) => {
      const surplus = surplusOf(job, brief);
      const territory = (group: TaskGroup): Territory => ({
        crowding: crowdings?.get(group.Name),
        ...territoryOf(job, group, brief, surplus),
      });
      const result = reconcileSystem({ territoryOf: territory, revives, isTrial, ...situation, job });
      asked = result.groups;
      return result;
    });

  const hopeful = yield* attempt(false);
  if (!needsTrial(hopeful.outcome)) return hopeful;
  const trial = yield* attempt(true);
  return yield* attempt(false, crowdingsIn(trial, asked));
}

/** With no deployment, all was asked for at once, and only a failure that is not for room needs taking back. */
function needsTrial({ DeploymentID, FailedTGAllocs, QueuedAllocations }: Outcome): boolean {
  return Object.entries(FailedTGAllocs).some(
    ([name, { NodesExhausted }]) =>
      lookUp(QueuedAllocations, name) && (DeploymentID !== "" || NodesExhausted === 0),
  );
}

/** By group. */
function crowdingsIn({ parts, outcome }: Schedule, asked: readonly GroupChanges[]): Map<string, Crowding> {
  const crowdings = new Map<string, Crowding & { full: Set<string> }>();
  for (const { name, wanted, destructive } of asked) {
    const metrics = lookUp(outcome.FailedTGAllocs, name);
    const full = new Set([...wanted, ...destructive].flatMap(({ nodeId }) => nodeId ?? []));
    if (metrics && full.size > 0) crowdings.set(name, { metrics, full });
  }
  for (const { TaskGroup: name, Allocations } of parts.flatMap(({ Placements }) => Placements))
    for (const { NodeID } of Allocations) crowdings.get(name)?.full.delete(NodeID);
  return crowdings;
}
