// A count is set on the job as it is when the entry is applied, so scaling never undoes an update.
import { DroverError, quote } from "@drover/base";
import {
  boundBrokenBy,
  groupOf,
  isActive,
  type Job,
  type JobRef,
  refTo,
  runsOnEveryNode,
  type ScalingEvent,
  type TaskGroup,
  volumesFitTheirGroup,
} from "@drover/model";
import { requireHome } from "../admission.js";
import { withCounts } from "../counts.js";
import { existingJob, latestDeployment, nextVersion, sourceOf } from "../jobs.js";
import { groupKey } from "../tables/tables.js";
import type { Transaction } from "./command.js";
import { evaluateChange } from "./evaluations.js";
import { enforceIndex, type JobChange, store } from "./jobs.js";

const KEPT_EVENTS = 20;

interface Scale extends JobRef, Pick<ScalingEvent, "Count" | "Message" | "Error" | "Meta"> {
  readonly Group: string;
  /** The `JobModifyIndex` that the job must be at. */
  readonly CheckIndex: number | null;
}

export const scalingCommands = {
  /** With no count, it only records the event. */
  "job.scale"(tx: Transaction, { Namespace, JobID, Group, CheckIndex, ...said }: Scale): JobChange {
    const ref = { Namespace, JobID, Group };
    const current = existingJob(tx, ref);
    const group = groupOf(current, Group);
    if (!group)
      throw new DroverError(
        "invalid",
        `task group ${quote(Group)} specified for scaling does not exist in job`,
      );
    if (CheckIndex !== null) enforceIndex(current, CheckIndex);

    const { JobModifyIndex } = said.Count === null ? current : resize(tx, current, group, said.Count);
    const EvalID = said.Count === null ? null : evaluateChange(tx, current, "job-scaling") || null;
    const event = { Time: tx.now, PreviousCount: group.Count, EvalID, CreateIndex: tx.index, ...said };
    const earlier = tx.scalingHistories.get(groupKey(ref))?.Events ?? [];
    tx.scalingHistories.put({
      Events: [event, ...earlier].slice(0, KEPT_EVENTS),
      ModifyIndex: tx.index,
      ...ref,
    });
    return { EvalID: EvalID ?? "", JobModifyIndex };
  },
};

function resize(tx: Transaction, current: Job, group: TaskGroup, Count: number): Job {
  if (Count > 1 && runsOnEveryNode(current.Type))
    throw new DroverError(
      "invalid",
      `jobs of type ${quote(current.Type)} can only be scaled between 0 and 1`,
    );
  requireHome(tx, current);
  const broken = boundBrokenBy({ Count, Scaling: group.Scaling });
  if (broken) throw new DroverError("invalid", broken);
  const misfit = [...volumesFitTheirGroup({ ...group, Count })].find(({ isWarning }) => !isWarning);
  if (misfit) throw new DroverError("invalid", misfit.message);
  const deployment = latestDeployment(tx, refTo(current));
  // A new version would cancel it. Autoscalers look for these words.
  if (deployment?.JobCreateIndex === current.CreateIndex && isActive(deployment)) {
    throw new DroverError("invalid", "job scaling blocked due to active deployment", {
      hint: `Wait for deployment ${deployment.ID} to end.`,
    });
  }
  if (Count === group.Count) return current;
  const spec = withCounts(current, (one) => (one === group ? Count : one.Count));
  const job = { ...nextVersion(current, spec, tx), Scalings: current.Scalings + 1 };
  store(tx, job, sourceOf(tx, current));
  return job;
}
