import { offeredBy } from "@drover/model";
import type { NodeStub } from "@drover/sdk/browser";

/** The one word that says most about whether it takes work. */
export function standingOf({
  Status,
  Drain,
  SchedulingEligibility,
}: Pick<NodeStub, "Status" | "Drain" | "SchedulingEligibility">): string {
  if (Status !== "ready") return Status;
  return Drain ? "draining" : SchedulingEligibility === "eligible" ? Status : SchedulingEligibility;
}

/** What it offers, once it has kept its own share. */
export function capacityOf({
  NodeResources: total,
  ReservedResources: kept,
}: Pick<NodeStub, "NodeResources" | "ReservedResources">): { cpuMhz: number; memoryMiB: number } {
  if (!total || !kept) return { cpuMhz: 0, memoryMiB: 0 };
  return offeredBy(total, kept);
}
