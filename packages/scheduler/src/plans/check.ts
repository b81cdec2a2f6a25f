import type { Tables } from "@drover/fsm";
import { isClientTerminal, jobKey, type Plan, takesPlacements } from "@drover/model";
import type { Occupancy } from "../placement/occupancy.js";
import { claimOf, claimsIn, freeing, type Room, shortfall, taking } from "../placement/room.js";

/** Why a plan's placements cannot all be made; undefined if they can. */
export function misfit(plan: Plan, tables: Tables, nodes: Occupancy): string | undefined {
  const stopped = new Set(plan.Patches.filter(({ Stop }) => Stop !== undefined).map(({ ID }) => ID));
  const withoutLeavers = (room: Room): Room =>
    tables.allocations
      .by("node", room.node.ID)
      .filter((one) => (one.DesiredStatus !== "run" || stopped.has(one.ID)) && !isClientTerminal(one))
      .filter((one) => jobKey(one) === jobKey(plan))
      .reduce((rest, one) => freeing(rest, claimOf(one.AllocatedResources)), room);

  const rooms = new Map<string, Room>();
  const credited = new Set<string>();
  for (const { nodeId, claim } of claimsIn(plan.Placements)) {
    let room = rooms.get(nodeId) ?? nodes.site(nodeId)?.room;
    if (!room || !takesPlacements(room.node)) return `node is not eligible (${nodeId})`;
    // Most placements fit as things stand, which spares looking through the node's allocations.
    if (shortfall(room, claim) !== undefined && !credited.has(nodeId)) {
      credited.add(nodeId);
      room = withoutLeavers(room);
    }
    const lacking = shortfall(room, claim);
    if (lacking !== undefined) return `${lacking} is exhausted on node ${nodeId}`;
    rooms.set(nodeId, taking(room, claim));
  }
  return undefined;
}
