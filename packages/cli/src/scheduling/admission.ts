// Follows a job that may have to wait for its dependencies or its turn.
import { runsToCompletion } from "@drover/model";
import type { Evaluation } from "@drover/sdk";
import type { Session } from "../cluster/cluster-command.js";
import { describeFindings, explanationOf } from "../jobs/explanation.js";

export const NOT_PLACED = 2;

/**
 * Gives the evaluation that places the job: this one, unless it waits. Or gives an exit code, if the job is not to be
 * waited for: nothing will change by itself, or it is batch work, which is never followed further than its placement.
 */
export async function followAdmission(
  { drover, terminal }: Session,
  first: Evaluation,
): Promise<string | number> {
  const key = { id: first.JobID, namespace: first.Namespace };
  let told = "";
  for await (const { StatusDescription: waiting, Type, DependsOn, Stop } of drover.jobs.read.watch(key)) {
    if (Stop) return told === "" ? first.ID : 1;
    if (waiting === "" && !DependsOn) return first.ID;
    if (waiting === "") break;
    if (waiting === told) continue;
    told = waiting;
    const { Findings = [] } = (await explanationOf(drover, key)) ?? {};
    const reasons = Findings.filter(({ Kind }) => Kind === "dependency" || Kind === "queue");
    terminal.print(describeFindings({ Findings: reasons, Remedy: null }));
    if (reasons.some(({ NeedsAction }) => NeedsAction)) return NOT_PLACED;
    if (runsToCompletion(Type)) return 0;
  }
  const later = (await drover.jobs.evaluations(key)).filter(
    ({ CreateIndex }) => CreateIndex > first.CreateIndex,
  );
  return later.findLast(({ TriggeredBy }) => TriggeredBy === "job-admitted")?.ID ?? first.ID;
}
