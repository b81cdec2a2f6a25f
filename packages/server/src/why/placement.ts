// Why a job's allocations find no node. The scheduler is run now, so no answer is older than the question.
import type { Finding, JobExplanation } from "@drover/api";
import { counted, hasCode, quote } from "@drover/base";
import { objectionTo } from "@drover/fsm";
import {
  isTerminal,
  type Job,
  jobKey,
  type Node,
  type NodeVerdict,
  type PlacementDiagnosis,
  runsOnEveryNode,
} from "@drover/model";
import { type Brief, diagnose, findRemedy, judgeNode, type Schedule, schedule } from "@drover/scheduler";
import { withImplied } from "../admission/implied.js";
import type { ServerContext } from "../context.js";
import { finding } from "./finding.js";

type JobBrief = Brief & { readonly job: Job };
type Answer = Pick<JobExplanation, "Findings" | "Remedy">;

export function* explainPlacement(
  context: ServerContext,
  brief: JobBrief,
  showsNodes: boolean,
): Generator<void, Answer> {
  const diagnoses = yield* diagnose(brief, yield* schedule(brief));
  if (diagnoses.length === 0) return { Findings: [], Remedy: null };
  // It would tell what the nodes have.
  const remedy = showsNodes
    ? yield* findRemedy(brief, diagnoses, (job) => admissible(context, job))
    : undefined;
  const Findings = diagnoses.map(({ report }) => unplaced(showsNodes ? report : withoutNodes(report)));
  return { Findings, Remedy: remedy ?? null };
}

/** Servers put back the constraints that they imply, so taking one of those out mends nothing. */
function admissible(context: ServerContext, job: Job): Job | undefined {
  try {
    return objectionTo(context.state.tables, job) ? undefined : withImplied(context, job);
  } catch (error) {
    if (hasCode(error, "invalid")) return undefined;
    throw error;
  }
}

function withoutNodes(diagnosis: PlacementDiagnosis): PlacementDiagnosis {
  const Causes = diagnosis.Causes.map((cause) => {
    const wanted = `${cause.Wanted} is wanted`;
    return cause.Description.startsWith(wanted) ? { ...cause, Description: wanted } : cause;
  });
  return { ...diagnosis, Causes, NearestMiss: null };
}

function unplaced(Placement: PlacementDiagnosis): Finding {
  const { TaskGroup, Unplaced, Causes, NearestMiss } = Placement;
  const Details = [
    ...(Causes.length === 0 ? ["The cluster has no nodes."] : []),
    ...Causes.map(({ Nodes, Description }) => `${counted(Nodes, "node")}: ${Description}`),
    ...(NearestMiss?.Objections ?? []).map(
      ({ Description }, at) =>
        `${at === 0 ? "Nearest miss:" : "Also on"} ${NearestMiss?.NodeName}: ${Description}`,
    ),
  ];
  const summary = `Group ${quote(TaskGroup)} finds no node for ${counted(Unplaced, "allocation")}.`;
  return finding("placement", summary, { Details, TaskGroup, Placement });
}

/** One finding for each group. */
export function* explainNode(brief: JobBrief, node: Node): Generator<void, Finding[]> {
  const made: Schedule = yield* schedule(brief);
  const site = brief.nodes.site(node.ID);
  const own = brief.tables.allocations
    .by("node", node.ID)
    .filter((one) => jobKey(one) === jobKey(brief) && !isTerminal(one));
  return brief.job.TaskGroups.flatMap(({ Name: TaskGroup }) => {
    if (!site) return [];
    const Node: NodeVerdict = judgeNode(brief, made, TaskGroup, site);
    const there = own.filter((one) => one.TaskGroup === TaskGroup).length;
    const isOpen = Node.Objections.length === 0;
    const another = there > 0 && !runsOnEveryNode(brief.job.Type) ? "another" : "an";
    const summary = `${node.Name} ${isOpen ? "can" : "cannot"} take ${another} allocation of group ${quote(TaskGroup)}.`;
    const Details = [
      ...Node.Objections.map(({ Description }) => Description),
      ...(there > 0 ? [`It runs ${counted(there, "allocation")} of the group now.`] : []),
    ];
    return finding("node", summary, { Details, TaskGroup, Node, NeedsAction: !isOpen });
  });
}
