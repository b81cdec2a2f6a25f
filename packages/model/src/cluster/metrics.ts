import { compareText, type Dictionary, quote } from "@drover/base";

/** How the nodes fared when a group was to be placed. Each dictionary counts nodes. */
export interface PlacementMetrics {
  readonly NodePool: string;
  readonly NodesInPool: number;
  /** By datacenter. */
  readonly NodesAvailable: Dictionary<number>;
  readonly NodesEvaluated: number;
  readonly NodesFiltered: number;
  readonly ClassFiltered: Dictionary<number>;
  /** By the reason, such as "${meta.rack} = r1" or "missing drivers". */
  readonly ConstraintFiltered: Dictionary<number>;
  readonly NodesExhausted: number;
  readonly ClassExhausted: Dictionary<number>;
  /** By what ran out, such as "memory" or "network: reserved port collision http=80". */
  readonly DimensionExhausted: Dictionary<number>;
  /** By task, the CPU or memory that was wanted and not found. */
  readonly ResourcesExhausted: Dictionary<{ readonly CPU: number; readonly MemoryMB: number }>;
  /** How many more of the group's placements failed in the same way. */
  readonly CoalescedFailures: number;
}

export const NO_METRICS: PlacementMetrics = {
  NodePool: "default",
  NodesInPool: 0,
  NodesAvailable: {},
  NodesEvaluated: 0,
  NodesFiltered: 0,
  ClassFiltered: {},
  ConstraintFiltered: {},
  NodesExhausted: 0,
  ClassExhausted: {},
  DimensionExhausted: {},
  ResourcesExhausted: {},
  CoalescedFailures: 0,
};

export interface NodeScore {
  /** The mean of `Scores`. */
  readonly NormScore: number;
  /** By scorer, such as "binpack". */
  readonly Scores: Dictionary<number>;
}

export interface RunnerUp extends NodeScore {
  readonly NodeID: string;
}

/** In Nomad's words. */
export function reasonsIn(metrics: PlacementMetrics): string[] {
  const each = (counts: Dictionary<number>, say: (name: string, nodes: number) => string): string[] =>
    Object.entries(counts)
      .sort(([a], [b]) => compareText(a, b))
      .map(([name, nodes]) => say(quote(name), nodes));
  return [
    ...(metrics.NodesEvaluated === 0 ? ["No nodes were eligible for evaluation"] : []),
    ...each(metrics.NodesAvailable, (name, nodes) =>
      nodes === 0 ? `No nodes are available in datacenter ${name}` : "",
    ),
    ...each(metrics.ClassFiltered, (name, nodes) => `Class ${name}: ${nodes} nodes excluded by filter`),
    ...each(
      metrics.ConstraintFiltered,
      (name, nodes) => `Constraint ${name}: ${nodes} nodes excluded by filter`,
    ),
    ...(metrics.NodesExhausted > 0 ? [`Resources exhausted on ${metrics.NodesExhausted} nodes`] : []),
    ...each(metrics.ClassExhausted, (name, nodes) => `Class ${name} exhausted on ${nodes} nodes`),
    ...each(metrics.DimensionExhausted, (name, nodes) => `Dimension ${name} exhausted on ${nodes} nodes`),
  ].filter(Boolean);
}
