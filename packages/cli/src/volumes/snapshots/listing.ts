import { unixNanos } from "@drover/base";
import type { VolumeSnapshot } from "@drover/sdk";
import { byteSize, localTime } from "../../terminal/format.js";
import { tableOf } from "../../terminal/layout.js";

/** A plugin's IDs are always whole: their beginnings are often all alike. */
export function snapshotTable(snapshots: readonly VolumeSnapshot[]): string[] {
  if (snapshots.length === 0) return ["No snapshots"];
  return tableOf(snapshots, [
    ["Snapshot ID", ({ ID }) => ID],
    ["Volume ID", ({ ExternalSourceVolumeID }) => ExternalSourceVolumeID],
    ["Size", ({ SizeBytes }) => byteSize(SizeBytes)],
    // Past this, it is not a date that can be written.
    [
      "Create Time",
      ({ CreateTime }) => (Math.abs(CreateTime) < 1e11 ? localTime(unixNanos(CreateTime * 1e9)) : "N/A"),
    ],
    ["Ready?", ({ IsReady }) => IsReady],
  ]);
}
