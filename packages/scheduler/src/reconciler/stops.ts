// Why allocations are stopped. Users see these words, and tools match them.
import { type Allocation, isTerminal } from "@drover/model";
import type { Situation, Stop } from "./situation.js";

const because =
  (description: string) =>
  (allocation: Allocation): Stop => ({ allocation, description });

export const notNeeded = because("alloc not needed due to job update");
export const migrated = because("alloc is being migrated");
export const rescheduled = because("alloc was rescheduled because it failed");
export const replaced = because("alloc is being updated due to job update");

export function lost(allocation: Allocation): Stop {
  return { allocation, description: "alloc is lost since its node is down", clientStatus: "lost" };
}

export function isMigrating(allocation: Allocation): boolean {
  return !isTerminal(allocation) && allocation.DesiredTransition.Migrate === true;
}

export function isLost(allocation: Allocation, { statusOf }: Pick<Situation, "statusOf">): boolean {
  return !isTerminal(allocation) && !isMigrating(allocation) && isGone(statusOf(allocation.NodeID));
}

export function isGone(status: ReturnType<Situation["statusOf"]>): boolean {
  return status === undefined || status === "down";
}
