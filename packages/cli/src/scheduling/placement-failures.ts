import { counted, type Dictionary, quote } from "@drover/base";
import { type PlacementMetrics, reasonsIn } from "@drover/model";
import { inOrder } from "../terminal/format.js";

/** Why each group found no node. */
export function placementFailures(failures: Dictionary<PlacementMetrics> | null): string[] {
  return inOrder(failures).flatMap(([group, metrics]) => [
    `Task Group ${quote(group)} (failed to place ${counted(metrics.CoalescedFailures + 1, "allocation")}):`,
    ...reasonsIn(metrics).map((reason) => `  * ${reason}`),
  ]);
}
