// Follows a change to a job through its evaluation and its deployment, with blocking queries.
import { DroverError, quote, systemClock } from "@drover/base";
import { isActive } from "@drover/model";
import type { Deployment, Evaluation } from "@drover/sdk";
import { allocationTable } from "../allocations/listing.js";
import type { Session } from "../cluster/cluster-command.js";
import { unlessForbidden } from "../cluster/missing.js";
import { toggle } from "../command-line/flags.js";
import { explainUnplaced } from "../jobs/explanation.js";
import { type Detail, localTime, shortId } from "../terminal/format.js";
import { section } from "../terminal/layout.js";
import { bold } from "../terminal/text.js";
import { followAdmission, NOT_PLACED } from "./admission.js";
import { describeDeployment } from "./deployments.js";
import { failedToPlace, waitingForRoom } from "./evaluations.js";
import { placementFailures } from "./placement-failures.js";

export const detachFlag = { detach: toggle("Print the evaluation's ID and return at once.") };

export const hurryFlag = { "no-shutdown-delay": toggle("Skip the shutdown_delay of groups and tasks.") };

const stamp = (): string => localTime(systemClock.now());
export const heading = (text: string): string => `==> ${stamp()}: ${text}`;
export const step = (text: string): string => `    ${stamp()}: ${text}`;

/** Gives the exit code: 1 if the deployment did not succeed, or else 2 if something found no node. */
export async function followRollout(session: Session, evaluationId: string, detail: Detail): Promise<number> {
  const evaluation = await followEvaluation(session, evaluationId, detail);
  if (mayWait(evaluation)) {
    const next = await followAdmission(session, evaluation);
    if (typeof next === "number") return next;
    if (next !== evaluationId) return followRollout(session, next, detail);
  }
  if (evaluation.DeploymentID) {
    const deployment = await followDeployment(session, evaluation.DeploymentID, detail);
    if (deployment.Status !== "successful") {
      await followRollback(session, deployment, detail);
      throw new DroverError("conflict", `The deployment did not succeed: ${deployment.StatusDescription}`);
    }
  }
  return exitCodeOf(evaluation);
}

function mayWait(evaluation: Evaluation): boolean {
  const { TriggeredBy, DeploymentID } = evaluation;
  const isStart =
    TriggeredBy === "job-register" || TriggeredBy === "periodic-job" || TriggeredBy === "job-scaling";
  return isStart && DeploymentID === "" && !failedToPlace(evaluation);
}

export function exitCodeOf(evaluation: Evaluation): number {
  return failedToPlace(evaluation) ? NOT_PLACED : 0;
}

/** Throws if the scheduler gave up on it. */
export async function followEvaluation(
  { drover, terminal }: Session,
  id: string,
  detail: Detail,
): Promise<Evaluation> {
  const named = (other: string): string => quote(shortId(other, detail));
  terminal.print(bold(heading(`Monitoring evaluation ${named(id)}`)));
  const evaluation = await unlessForbidden(
    first(drover.evaluations.read.watch({ id }), ({ Status }) => Status !== "pending"),
  );
  // A bare refusal would read as if the change itself had been refused.
  if (!evaluation)
    throw new DroverError("forbidden", `Permission denied to follow evaluation ${named(id)}.`, {
      hint: "What started it still holds. Following needs the capability read-job; -detach does without.",
    });
  const { JobID, DeploymentID, Status } = evaluation;
  const allocations = await drover.evaluations.allocations({ id });
  const shortfall = failedToPlace(evaluation) ? " but failed to place all allocations:" : "";
  terminal.print([
    step(`Evaluation triggered by job ${quote(JobID)}`),
    ...(DeploymentID ? [step(`Evaluation within deployment: ${named(DeploymentID)}`)] : []),
    ...allocations.map(({ ID, NodeID, TaskGroup, CreateIndex }) => {
      const verb = CreateIndex < evaluation.CreateIndex ? "modified" : "created";
      return step(`Allocation ${named(ID)} ${verb}: node ${named(NodeID)}, group ${quote(TaskGroup)}`);
    }),
    step(`Evaluation status changed: "pending" -> ${quote(Status)}`),
    bold(heading(`Evaluation ${named(id)} finished with status ${quote(Status)}${shortfall}`)),
    ...placementFailures(evaluation.FailedTGAllocs).map((line) => `    ${line}`),
    ...waitingForRoom(evaluation, detail).map(step),
  ]);
  if (failedToPlace(evaluation))
    terminal.print([...(await explainUnplaced(drover, { id: JobID, namespace: evaluation.Namespace })), ""]);
  if (Status === "failed")
    throw new DroverError("internal", `The evaluation failed: ${evaluation.StatusDescription}`);
  return evaluation;
}

/** Until it has ended. */
export async function followDeployment(
  { drover, terminal }: Session,
  id: string,
  detail: Detail,
): Promise<Deployment> {
  terminal.print(bold(heading(`Monitoring deployment ${quote(shortId(id, detail))}`)));
  const show = terminal.liveView();
  let shown = "";
  return first(drover.deployments.read.watch({ id }), async (deployment) => {
    const allocations = detail.verbose
      ? allocationTable(await drover.deployments.allocations({ id }), detail)
      : [];
    const lines = [...describeDeployment(deployment, detail), ...section("Allocations", allocations)];
    const text = JSON.stringify(lines);
    if (text !== shown) show(["", stamp(), ...lines]);
    shown = text;
    return !isActive(deployment);
  });
}

/** Follows the rollback that a deployment's failure began, if any. */
export async function followRollback(
  session: Session,
  { Status, JobID, Namespace, ModifyIndex }: Deployment,
  detail: Detail,
): Promise<void> {
  if (Status !== "failed") return;
  // The failure, the new version and its evaluation are one write.
  const evaluations = await session.drover.jobs.evaluations({ id: JobID, namespace: Namespace });
  const rollback = evaluations.find(
    (one) => one.CreateIndex === ModifyIndex && one.JobModifyIndex === ModifyIndex,
  );
  if (!rollback) return;
  session.terminal.print(["", bold(heading(`Rolling back job ${quote(JobID)}`))]);
  const { DeploymentID } = await followEvaluation(session, rollback.ID, detail);
  if (DeploymentID) await followDeployment(session, DeploymentID, detail);
}

export async function first<T>(
  values: AsyncIterable<T>,
  isWanted: (value: T) => boolean | Promise<boolean>,
): Promise<T> {
  for await (const value of values) if (await isWanted(value)) return value;
  throw new DroverError("internal", "A watch ended by itself.");
}
