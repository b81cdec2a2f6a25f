// Follows a job that may have to wait for its dependencies or its turn.
import { DroverError, hasCode, quote } from "@drover/base";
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
  const ended = (fate: string): string => {
    if (told === "") return first.ID;
    throw new DroverError("conflict", `Job ${quote(key.id)} was ${fate} while it waited.`);
  };
  try {
    for await (const { StatusDescription: waiting, Type, DependsOn, Stop } of drover.jobs.read.watch(key)) {
      if (Stop) return ended("stopped");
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
  } catch (error) {
    if (hasCode(error, "not-found")) return ended("purged");
    throw error;
  }
  const later = (await drover.jobs.evaluations(key)).filter(
    ({ CreateIndex }) => CreateIndex > first.CreateIndex,
  );
  return later.findLast(({ TriggeredBy }) => TriggeredBy === "job-admitted")?.ID ?? first.ID;
}
