// What a draining node needs next, judged from its allocations and the time.
import { type UnixNanos, unixNanos } from "@drover/base";
import { isOfSystemJob, type Tables, versionOf, yetToLeave } from "@drover/fsm";
import {
  type Allocation,
  deadlineOf,
  type DrainStrategy,
  isReleasing,
  isSilent,
  isTerminal,
  type Node,
  runsPlugins,
} from "@drover/model";

export type Survey =
  | { readonly next: "complete" }
  /** Until then, services leave at their groups' pace, and other work by finishing. */
  | { readonly next: "wait"; readonly until: UnixNanos }
  /** With none left to evict, it waits for the client's word that the tasks have exited. */
  | { readonly next: "evict"; readonly allocations: readonly Allocation[] }
  /**
   * All else has gone, so it is the turn of the system jobs, which it may have needed to the last. CSI plugins
   * follow those, once their volumes are released or that has run into trouble.
   */
  | { readonly next: "evict-last"; readonly allocations: readonly Allocation[] };

export function surveyDrain(tables: Tables, node: Node, strategy: DrainStrategy, now: UnixNanos): Survey {
  const leavers = yetToLeave(tables, node);
  if (leavers.length === 0) return { next: "complete" };
  const evictable = (all: Allocation[]): Allocation[] => all.filter((one) => isEvictable(one, node));
  const users = leavers.filter((one) => !runsPlugins(versionOf(tables, one)));
  const first = users.filter((one) => !isOfSystemJob(tables, one));
  const until = deadlineOf(strategy);
  if (first.length > 0)
    return now < until ? { next: "wait", until } : { next: "evict", allocations: evictable(first) };
  if (users.length > 0) return { next: "evict-last", allocations: evictable(users) };

  const releases = tables.volumeClaims.by("node", node.ID).filter(isReleasing);
  if (releases.some(({ Problem }) => Problem === "")) return { next: "wait", until: unixNanos(Infinity) };
  if (now < until && releases.some(({ State }) => State === "unmounting")) return { next: "wait", until };
  return { next: "evict-last", allocations: evictable(leavers) };
}

/**
 * What a silent node was running is first the scheduler's to call lost or unknown. A mark would have it
 * replaced without the wait that its group may have asked for.
 */
export function isEvictable(allocation: Allocation, node: Node): boolean {
  if (isTerminal(allocation) || allocation.DesiredTransition.Migrate) return false;
  return !isSilent(node) || allocation.ClientStatus === "unknown";
}
