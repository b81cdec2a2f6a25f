// Plays one change to the cluster through to its end.
import { nanos, quote } from "@drover/base";
import { systemJobs } from "@drover/fsm";
import { type Fingerprint, type Job, isParent, type Node, type ScenarioForecast } from "@drover/model";
import { surveyDrain } from "../drain/survey.js";
import { forecastJobs, queuedByJob, type Submitted } from "./outcome.js";
import type { Rehearsal } from "./rehearsal.js";

export interface Scenario {
  /** For good. */
  readonly lost: readonly Node[];
  readonly drained: readonly Node[];
  readonly added?: { readonly count: number; readonly like: Node } | undefined;
  readonly job?: Job | undefined;
}

type Outcome = Omit<ScenarioForecast, "Value" | "HiddenJobs">;

/** Nodes are added first, and the job comes last. The rehearsal is left as it was found. */
export function* whatIf(
  rehearsal: Rehearsal,
  { lost, drained, added, job }: Scenario,
): Generator<void, Outcome> {
  const queuedNow = queuedByJob(rehearsal.tables);
  if (added) yield* add(rehearsal, added.count, added.like);
  for (const { ID: NodeID } of drained)
    rehearsal.run("drain.start", {
      NodeID,
      Spec: { Deadline: nanos(-1), IgnoreSystemJobs: false },
      Meta: null,
    });
  yield* lose(rehearsal, lost);
  yield* drain(rehearsal, drained);
  const submitted = job && (yield* submit(rehearsal, job));

  const Jobs = yield* forecastJobs(rehearsal, { queuedNow, submitted, hasNewNodes: added !== undefined });
  rehearsal.rewind();
  return {
    LostNodes: lost.length,
    DrainedNodes: drained.length,
    AddedNodes: added?.count ?? 0,
    Fits: Jobs.every(({ Fits }) => Fits),
    Jobs,
  };
}

function* add(rehearsal: Rehearsal, count: number, like: Node): Generator<void, void> {
  for (let number = 1; number <= count; number++) {
    rehearsal.run("node.register", { Fingerprint: twinOf(like, number), SecretHash: "" });
    yield;
  }
  yield* followNodes(rehearsal);
}

/** Dynamic host volumes are made on a node, and do not come with it. */
function twinOf(node: Node, number: number): Fingerprint {
  const Name = `${node.Name}-new-${number}`;
  const unique = (values: Node["Meta"]): Node["Meta"] =>
    Object.fromEntries(
      Object.entries(values).map(([key, value]) => [
        key,
        key.startsWith("unique.") ? `${value}-new-${number}` : value,
      ]),
    );
  return {
    ID: `new node ${number} like ${quote(node.ID)}`,
    Name,
    Datacenter: node.Datacenter,
    NodeClass: node.NodeClass,
    NodePool: node.NodePool,
    HTTPAddr: "",
    TLSEnabled: false,
    FeatureLevel: node.FeatureLevel,
    Attributes: unique(node.Attributes),
    Meta: unique(node.Meta),
    Drivers: node.Drivers,
    HostVolumes: Object.fromEntries(Object.entries(node.HostVolumes).filter(([, { ID }]) => !ID)),
    CSIControllerPlugins: {},
    CSINodePlugins: node.CSINodePlugins,
    Links: {},
    NodeResources: node.NodeResources,
    ReservedResources: node.ReservedResources,
  };
}

function* lose(rehearsal: Rehearsal, nodes: readonly Node[]): Generator<void, void> {
  for (const { ID: NodeID } of nodes) {
    rehearsal.outwait(
      rehearsal.tables.allocations.by("node", NodeID).filter((one) => one.ClientStatus !== "failed"),
    );
    rehearsal.run("node.miss", { NodeID });
    yield;
  }
  yield* nodes.length > 0 ? followNodes(rehearsal) : rehearsal.settle();
}

function* followNodes(rehearsal: Rehearsal): Generator<void, void> {
  const Jobs = systemJobs(rehearsal.tables).map(({ Namespace, ID: JobID }) => ({
    Namespace,
    JobID,
    NodeID: "",
    TriggeredBy: "node-update" as const,
  }));
  rehearsal.run("evaluation.followNodes", { Jobs });
  yield* rehearsal.settle();
}

/** As at its deadline, by when all must have left, whether or not it has somewhere to go. */
function* drain(rehearsal: Rehearsal, nodes: readonly Node[]): Generator<void, void> {
  const { tables } = rehearsal;
  for (const evicted = new Set<string>(); ;) {
    const leavers = nodes.flatMap(({ ID }) => {
      const node = tables.nodes.get(ID);
      const survey = node?.DrainStrategy && surveyDrain(tables, node, node.DrainStrategy, rehearsal.now);
      return survey && "allocations" in survey ? survey.allocations : [];
    });
    const AllocationIDs = leavers.map(({ ID }) => ID).filter((id) => !evicted.has(id));
    if (AllocationIDs.length === 0) return;
    for (const id of AllocationIDs) evicted.add(id);
    rehearsal.run("drain.evict", { AllocationIDs, AreOverdue: true });
    yield* rehearsal.settle();
  }
}

/** As if its dependencies held. A periodic or parameterized job is tried as one of its children. */
function* submit(rehearsal: Rehearsal, given: Job): Generator<void, Submitted> {
  const child = { ID: `${given.ID}/child`, Periodic: null, ParameterizedJob: null };
  const job = { ...given, DependsOn: undefined, ...(isParent(given) && child) };
  const { EvalID: evaluationId } = rehearsal.run("job.register", {
    Job: JSON.stringify(job),
    Submission: null,
    CheckIndex: null,
    EvalPriority: 0,
  });
  yield* rehearsal.settle();
  return { Namespace: job.Namespace, JobID: job.ID, evaluationId };
}
