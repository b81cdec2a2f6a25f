// What a rehearsal has done to each job.
import { compareText, counted, groupBy, quote } from "@drover/base";
import { type Tables, versionOf } from "@drover/fsm";
import {
  type Allocation,
  type AllocationMove,
  isTerminal,
  type JobForecast,
  jobKey,
  type JobRef,
  runsOnEveryNode,
} from "@drover/model";
import { diagnose } from "../diagnosis/diagnose.js";
import { schedule } from "../plans/schedule.js";
import type { Rehearsal } from "./rehearsal.js";

const MOST_MOVES_LISTED = 20;
const MOST_JOBS_DIAGNOSED = 10;

export interface Submitted extends JobRef {
  readonly evaluationId: string;
}

interface Queued extends Submitted {
  readonly count: number;
}

interface Background {
  readonly queuedNow: ReadonlyMap<string, Queued>;
  readonly submitted: Submitted | undefined;
  readonly hasNewNodes: boolean;
}

/** By job: the allocations that wait for a node. */
export function queuedByJob({ evaluations }: Tables): Map<string, Queued> {
  return new Map(
    evaluations
      .by("openStatus", "blocked")
      .map(({ ID: evaluationId, Namespace, JobID, QueuedAllocations }) => {
        const count = Object.values(QueuedAllocations).reduce((sum, one) => sum + one, 0);
        return [jobKey({ Namespace, JobID }), { Namespace, JobID, count, evaluationId }];
      }),
  );
}

/** Those that do not fit come first. */
export function* forecastJobs(
  rehearsal: Rehearsal,
  { queuedNow, submitted, hasNewNodes }: Background,
): Generator<void, JobForecast[]> {
  const { tables, originals } = rehearsal;
  const queued = queuedByJob(tables);
  const unsuited = submitted && !queued.has(jobKey(submitted)) ? groupsWithNoNode(tables, submitted) : 0;
  if (submitted && unsuited > 0) queued.set(jobKey(submitted), { count: unsuited, ...submitted });
  const changed = [...originals.keys()].flatMap((id) => tables.allocations.get(id) ?? []);
  const wasLive = ({ ID }: Allocation): boolean =>
    !isTerminal(originals.get(ID) ?? { DesiredStatus: "stop", ClientStatus: "lost" });
  const turnover = groupBy(
    changed.filter((one) => wasLive(one) === isTerminal(one)),
    jobKey,
  );

  const forecasts: JobForecast[] = [];
  let diagnosed = 0;
  for (const key of [...new Set([...turnover.keys(), ...queued.keys()])].sort()) {
    const [own, waiting] = [turnover.get(key) ?? [], queued.get(key)];
    const { Namespace = "", JobID = "" } = waiting ?? own[0] ?? {};
    const [Unplaced, UnplacedNow] = [waiting?.count ?? 0, queuedNow.get(key)?.count ?? 0];
    // What is short of nodes already counts only where the scenario is meant to help it, or makes it worse.
    const Fits = Unplaced <= (hasNewNodes || (submitted && key === jobKey(submitted)) ? 0 : UnplacedNow);
    const moves = movesAmong(tables, own);
    const count = (passes: (move: Pairing) => unknown): number => moves.filter(passes).length;
    forecasts.push({
      Namespace,
      JobID,
      Moved: count(({ old, next }) => old && next && old.NodeID !== next.NodeID),
      Replaced: count(({ old, next }) => old?.NodeID === next?.NodeID),
      Started: count(({ old }) => !old),
      Stopped: Math.max(0, count(({ next }) => !next) - Math.max(0, Unplaced - UnplacedNow)),
      Preempted: count(({ old }) => old?.DesiredStatus === "evict"),
      Unplaced,
      UnplacedNow,
      Fits,
      Moves: moves.slice(0, MOST_MOVES_LISTED).map(described),
      Reasons:
        waiting && !Fits && diagnosed++ < MOST_JOBS_DIAGNOSED ? yield* reasonsFor(rehearsal, waiting) : [],
    });
  }
  return forecasts.sort((a, b) => Number(a.Fits) - Number(b.Fits));
}

/** A job for every node queues nothing for a group that no node suits. */
function groupsWithNoNode({ evaluations }: Tables, { evaluationId }: Submitted): number {
  const failures = Object.values(evaluations.get(evaluationId)?.FailedTGAllocs ?? {});
  return failures.filter(({ NodesEvaluated, NodesFiltered }) => NodesEvaluated === NodesFiltered).length;
}

interface Pairing {
  readonly old: Allocation | undefined;
  readonly next: Allocation | undefined;
}

/** Pairs those that have gone with those that have come, by the slot that each fills. */
function movesAmong(tables: Tables, allocations: readonly Allocation[]): Pairing[] {
  const slotOf = (one: Allocation): string =>
    runsOnEveryNode(versionOf(tables, one).Type) ? `${one.Name}\0${one.NodeName}\0${one.NodeID}` : one.Name;
  return [...groupBy(allocations, slotOf)]
    .sort(([a], [b]) => a.length - b.length || compareText(a, b))
    .flatMap(([, own]) => {
      const [gone, come] = [own.filter(isTerminal), own.filter((one) => !isTerminal(one))];
      return Array.from({ length: Math.max(gone.length, come.length) }, (_, at) => ({
        old: gone[at],
        next: come[at],
      }));
    });
}

function described({ old, next }: Pairing): AllocationMove {
  return { Name: (old ?? next)?.Name ?? "", From: old?.NodeName ?? "", To: next?.NodeName ?? "" };
}

function* reasonsFor(rehearsal: Rehearsal, waiting: Queued): Generator<void, string[]> {
  const brief = rehearsal.briefFor(waiting, [waiting.evaluationId]);
  const { job } = brief;
  const diagnoses = job ? yield* diagnose({ ...brief, job }, yield* schedule(brief)) : [];
  return diagnoses.flatMap(({ report: { TaskGroup, Causes } }) =>
    Causes.map(
      ({ Nodes, Description }) => `Group ${quote(TaskGroup)}, on ${counted(Nodes, "node")}: ${Description}`,
    ),
  );
}
