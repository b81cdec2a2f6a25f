import { type Dictionary, quote } from "@drover/base";
import type { PlacementMetrics } from "@drover/model";
import { counted, inOrder } from "../terminal/format.js";

/** Why each group found no node. */
export function placementFailures(failures: Dictionary<PlacementMetrics> | null): string[] {
  return inOrder(failures).flatMap(([group, metrics]) => [
    `Task Group ${quote(group)} (failed to place ${counted(metrics.CoalescedFailures + 1, "allocation")}):`,
    ...reasons(metrics).map((reason) => `  * ${reason}`),
  ]);
}

function reasons(metrics: PlacementMetrics): string[] {
  const each = (counts: Dictionary<number>, say: (name: string, nodes: number) => string): string[] =>
    inOrder(counts).map(([name, nodes]) => say(quote(name), nodes));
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
