import type { Dictionary } from "@drover/base";
import { type PlacementMetrics, reasonsIn } from "@drover/model";
import type { JSX } from "preact";
import { counted } from "../parts/format.js";
import { Points } from "../parts/marks.js";

/** Why each group found no node. */
export function PlacementFailures({ failures }: { failures: Dictionary<PlacementMetrics> }): JSX.Element {
  return (
    <>
      {Object.entries(failures).map(([group, metrics]) => (
        <div key={group} class="notice warn">
          <strong>
            {counted(metrics.CoalescedFailures + 1, "allocation")} of {group} could not be placed.
          </strong>
          <Points points={reasonsIn(metrics)} />
        </div>
      ))}
    </>
  );
}
