// `job run -wait`. Standard output has only what the tasks write there.
import { explain, once, quote } from "@drover/base";
import { isClientTerminal, type Job, runsToCompletion } from "@drover/model";
import type { AllocationStub } from "@drover/sdk";
import type { Session } from "../cluster/cluster-command.js";
import { UsageError } from "../command-line/flags.js";
import { first } from "../scheduling/monitor.js";
import { placementFailures } from "../scheduling/placement-failures.js";
import { render } from "../terminal/text.js";
import { explainUnplaced } from "./explanation.js";

export function requireAnEnd(
  { Type, Periodic, ParameterizedJob }: Job,
  { detach }: { detach: boolean },
): void {
  if (detach) throw new UsageError("Give -wait or -detach, not both.");
  if (!runsToCompletion(Type) || Periodic || ParameterizedJob)
    throw new UsageError(
      "-wait is for a job that runs now and then ends: batch or sysbatch, and neither periodic nor parameterized.",
    );
}

/** Gives the exit code. */
export async function followToEnd(session: Session, id: string, evaluationId: string): Promise<number> {
  const { drover, terminal } = session;
  const { Version, Type: type, JobModifyIndex } = await drover.jobs.read({ id });
  const evaluation = await first(
    drover.evaluations.read.watch({ id: evaluationId }),
    ({ Status }) => Status !== "pending",
  );
  const failures = placementFailures(evaluation.FailedTGAllocs);
  if (failures.length > 0)
    terminal.complain(
      [
        ...failures,
        ...(await explainUnplaced(drover, { id, namespace: evaluation.Namespace })).map((line) =>
          render(line, false),
        ),
        ...(type === "batch" ? ["Waiting for room."] : []),
      ].join("\n"),
      "yellow",
    );

  const copies = new Map<string, Promise<unknown>>();
  const attach = (all: readonly AllocationStub[]): AllocationStub[] => {
    const own = all.filter(({ JobVersion }) => JobVersion >= Version);
    for (const { ID, TaskStates } of own)
      for (const [task, { State, Events }] of Object.entries(TaskStates ?? {})) {
        const hasRun = State === "running" || Events.some(({ Type }) => Type === "Started");
        if (hasRun && !copies.has(ID + task)) copies.set(ID + task, copyLogs(session, ID, task));
      }
    return own;
  };
  const ended = new AbortController();
  const follow = async (): Promise<void> => {
    for await (const all of drover.jobs.allocations.watch({ id }, ended)) attach(all);
  };
  let told = "";
  const ending = first(drover.jobs.read.watch({ id }, ended), ({ Status, StatusDescription }) => {
    if (StatusDescription !== "" && StatusDescription !== told)
      terminal.complain(`${StatusDescription}.`, "yellow");
    told = StatusDescription;
    return Status === "dead";
  });
  const job = await Promise.race([ending, follow().then(() => ending)]).finally(() => ended.abort());
  // Only one that gave up waiting has a description by now.
  if (job.StatusDescription !== "") return 2;
  // A job that is stopped is dead at once, while its tasks wind down.
  const allocations = attach(
    await first(drover.jobs.allocations.watch({ id }), (all) => attach(all).every(isClientTerminal)),
  );
  await Promise.all(copies.values());

  const isUnchanged = JobModifyIndex < evaluation.CreateIndex;
  if (isUnchanged && allocations.some(({ CreateIndex }) => CreateIndex < evaluation.CreateIndex))
    terminal.complain(
      `Job ${quote(id)} is unchanged, so this is its earlier run. To run it anew, purge it first.`,
      "yellow",
    );
  const failed = allocations.filter((one) => one.ClientStatus !== "complete" && !one.NextAllocation);
  for (const one of failed)
    terminal.complain(`Allocation ${one.Name} is ${one.ClientStatus}: ${lastWordsOf(one)}`);
  if (job.Stop) terminal.complain(`Job ${quote(id)} was stopped.`);
  if (failed.length > 0 || job.Stop) return failed.map(exitCodeOf).find(Boolean) ?? 1;
  if (allocations.length > 0 || job.TaskGroups.every(({ Count }) => Count === 0)) return 0;
  terminal.complain(`Job ${quote(id)} found no node, so nothing ran.`);
  return 2;
}

/** A log that cannot be read does not change the job's result. */
function copyLogs({ drover, terminal }: Session, id: string, task: string): Promise<unknown> {
  const tell = (reason: string): void =>
    terminal.complain(`Some output of ${quote(task)} is missing: ${reason}`, "yellow");
  const onLoss = once(() =>
    tell("its logs were rotated before they were read. Raise max_files in its logs block."),
  );
  const copies = (["stdout", "stderr"] as const).map((type) =>
    terminal.copy(drover.files.logs({ id, task, type, follow: true }, { onLoss }), type),
  );
  return Promise.allSettled(copies).then((outcomes) => {
    const [problem] = outcomes.filter((one) => one.status === "rejected");
    if (problem) tell(explain(problem.reason));
  });
}

function eventsOfFailures({
  TaskStates,
}: AllocationStub): NonNullable<AllocationStub["TaskStates"]>[string]["Events"] {
  return Object.values(TaskStates ?? {}).flatMap(({ Failed, Events }) => (Failed ? Events : []));
}

function exitCodeOf(allocation: AllocationStub): number {
  const code = Number(
    eventsOfFailures(allocation).findLast(({ Type }) => Type === "Terminated")?.Details["exit_code"],
  );
  return code > 0 && code < 256 ? code : 0;
}

function lastWordsOf(allocation: AllocationStub): string {
  const cause = eventsOfFailures(allocation).findLast(({ Type }) => /Terminated|Fail/.test(Type));
  return cause?.DisplayMessage ?? allocation.ClientDescription;
}
