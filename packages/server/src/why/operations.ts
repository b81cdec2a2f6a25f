// `job why`: all that stands between a job and where it should be.
import { type Finding, type JobExplanation, REHEARSAL_MS } from "@drover/api";
import { childOf, counted, DroverError, politely, quote, withDeadline } from "@drover/base";
import { versionOf } from "@drover/fsm";
import { isParent, type Job, jobKey } from "@drover/model";
import { type Brief, NodeIndex } from "@drover/scheduler";
import { nodeNamed } from "../forecasts/choosing-nodes.js";
import { headOf } from "../operations/reading.js";
import { catchUp } from "../operations/reads.js";
import type { ServerHandlers, ServingContext } from "../operations/serving.js";
import { schedulerConfigOf } from "../scheduler-config/in-force.js";
import { deploymentFindings } from "./deployment.js";
import { finding, type Subject } from "./finding.js";
import { explainNode, explainPlacement } from "./placement.js";
import { withStderr } from "./stderr.js";
import { taskFindings } from "./tasks.js";
import { waitFindings } from "./waits.js";

export const whyHandlers: ServerHandlers<"jobs.why"> = {
  async "jobs.why"(context, params, signal, request) {
    await catchUp(context, context.route, signal);
    const { rights } = context.guard.admit(request).principal;
    const { tables } = context.state;
    const head = headOf(tables, params);
    const job = versionOf(tables, head);
    const subject = { tables, head, job, now: context.clock.now() };
    const answer = (
      Findings: readonly Finding[],
      Remedy: JobExplanation["Remedy"] = null,
    ): JobExplanation => {
      const { Namespace, JobID, Status } = head;
      return { Namespace, JobID, Status, Summary: summaryOf(subject, Findings), Findings, Remedy };
    };

    if (params.node !== "") {
      const node = nodeNamed(tables, params.node);
      return answer(await consultScheduler(context, subject, (brief) => explainNode(brief, node), signal));
    }
    if (job.Stop)
      return answer([
        finding("stopped", "It was stopped.", { Advice: '"drover job start" starts it again.' }),
      ]);
    if (head.Wait || isParent(job)) return answer(waitFindings(subject));

    const known = [...taskFindings(subject), ...deploymentFindings(subject)];
    const paused = pauseFindings(context, subject);
    const showsNodes = rights.over("Node", "read");
    const placement = await consultScheduler(
      context,
      subject,
      (brief) => explainPlacement(context, brief, showsNodes),
      signal,
    );
    return answer(
      [...paused, ...placement.Findings, ...(await withStderr(context, known, request, signal))],
      placement.Remedy,
    );
  },
};

/** It has an index of its own, so that its trials leave the leader's caches alone. */
function consultScheduler<T>(
  context: ServingContext,
  { tables, head, job }: Subject,
  work: (brief: Brief & { readonly job: Job }) => Generator<void, T>,
  signal: AbortSignal,
): Promise<T> {
  const { state, clock, random, inquiries } = context;
  const reason = (): Error => new DroverError("unavailable", "The server is too busy to explain the job.");
  return withDeadline({ clock, signal, timeoutMs: REHEARSAL_MS, reason }, (inTime) =>
    inquiries.take("why", inTime, async () => {
      if (state.tables !== tables) throw new DroverError("unavailable", "The state has just been replaced.");
      const nodes = new NodeIndex(tables, context.occupancy());
      const { controller: following, release } = childOf(inTime);
      state.follow(nodes, following.signal);
      const { Namespace, JobID } = head;
      const ground = {
        tables,
        nodes,
        index: state.index,
        config: schedulerConfigOf(context),
        now: clock.now(),
      };
      const brief = { Namespace, JobID, job, evaluationIds: [random.uuid()] as const, ...ground };
      return politely(clock, work(brief), inTime).finally(() => {
        following.abort();
        release();
      });
    }),
  );
}

function pauseFindings(context: ServingContext, { tables, head }: Subject): Finding[] {
  if (
    !schedulerConfigOf(context).PauseEvalBroker ||
    tables.evaluations.count("openForJob", jobKey(head)) === 0
  )
    return [];
  const Advice = "drover operator scheduler set-config -pause-eval-broker=false";
  return [finding("scheduler", "Scheduling is paused for the whole cluster.", { Advice })];
}

function summaryOf({ tables, head, job }: Subject, findings: readonly Finding[]): string {
  const it = `Job ${quote(job.ID)} is ${head.Status}`;
  if (findings.length > 0) return `${it}.`;
  if (isParent(job)) return `${it}. It runs nothing itself, so ask about the jobs that it makes.`;
  const groups = Object.values(tables.summaries.get(jobKey(head))?.Summary ?? {});
  const [running, starting] = (["Running", "Starting"] as const).map((key) =>
    groups.reduce((sum, one) => sum + one[key], 0),
  );
  if (head.Status === "dead") return `${it}: it has nothing left to run, and nothing has gone wrong.`;
  return `${it}, and nothing is in its way: ${counted(running ?? 0, "allocation")} running, ${starting} starting.`;
}
