// Why a job has not been let start.
import type { Finding } from "@drover/api";
import { after, counted, formatDuration, quote, toTimestamp } from "@drover/base";
import { dependencyJudge, freePlaces, limitOn, lineKey } from "@drover/fsm";
import { type Dependency, isParent, type JobWait } from "@drover/model";
import { finding, type Subject } from "./finding.js";

export function waitFindings(subject: Subject): Finding[] {
  const { tables, head, job } = subject;
  const { Wait } = head;
  if (isParent(job)) {
    const waiting = tables.jobs.count("line", lineKey({ Namespace: job.Namespace, ParentID: job.ID }));
    const limit = job.ParameterizedJob?.MaxConcurrent;
    const Details = limit ? [`max_concurrent is ${limit}.`] : [];
    const summary = `${counted(waiting, "job")} that it made cannot start yet.`;
    return waiting > 0 ? [finding("queue", summary, { Details, NeedsAction: false })] : [];
  }
  if (!Wait) return [];
  if (Wait.State === "queued") return [inLine(subject)];
  if (Wait.State === "expired")
    return [finding("dependency", `${Wait.Description}.`, { Advice: "Mend that, and run this job again." })];
  const judge = dependencyJudge(tables);
  return (job.DependsOn ?? []).flatMap((dependency) => {
    const hindrance = judge(job.Namespace, dependency);
    if (!hindrance) return [];
    const other = quote(dependency.Job);
    return finding(
      "dependency",
      `It waits for job ${other} to be ${dependency.Status}, and that ${hindrance.text}.`,
      {
        Details: deadlineOf(dependency, Wait),
        Advice: hindrance.isLasting ? `Run or mend ${other}. This job then starts by itself.` : "",
        NeedsAction: hindrance.isLasting,
      },
    );
  });
}

function deadlineOf({ Timeout }: Dependency, { Since }: JobWait): string[] {
  if (Timeout === 0) return [];
  return [`It gives up after ${formatDuration(Timeout)}, at ${toTimestamp(after(Since, Timeout))}.`];
}

function inLine({ tables, head, job }: Subject): Finding {
  const limit = limitOn(tables, job);
  const ahead = [...tables.jobs.unordered("line", lineKey(head))].filter(
    (one) => one.JobCreateIndex < head.JobCreateIndex,
  );
  const started = limit === 0 ? 0 : limit - freePlaces(tables, job);
  const [first] = ahead.sort((a, b) => a.JobCreateIndex - b.JobCreateIndex);
  const stuck = first?.Wait?.State === "dependencies" && first;
  return finding("queue", `It is number ${ahead.length + 1} in the queue of job ${quote(job.ParentID)}.`, {
    Details: [
      `That job's max_concurrent is ${limit}, and it has ${counted(started, "other")} under way.`,
      ...(stuck ? [`None passes the first, ${quote(stuck.JobID)}. ${stuck.Wait?.Description}.`] : []),
    ],
    Advice: stuck ? "Stopping that one lets the rest go on." : "",
    NeedsAction: Boolean(stuck),
  });
}
