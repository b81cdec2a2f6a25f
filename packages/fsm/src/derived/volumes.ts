// A claim's release begins in the very entry that ends its allocation, so there is none that nobody is releasing.
import {
  type ClaimState,
  type DynamicHostVolume,
  isClientTerminal,
  isSilent,
  type Node,
  type VolumeClaim,
} from "@drover/model";
import type { Transaction } from "../commands/command.js";
import { moveClaim } from "../commands/storage/claims.js";

export function trackVolumes(tx: Transaction): void {
  if (tx.volumeClaims.size + tx.hostVolumes.size === 0) return;
  for (const { before } of tx.allocations.changes)
    for (const claim of before ? tx.volumeClaims.by("allocation", before.ID) : []) trackClaim(tx, claim);
  for (const { before, after } of tx.nodes.changes) {
    if (before?.Status === after?.Status) continue;
    const { ID } = (after ?? before) as Node;
    for (const claim of tx.volumeClaims.by("node", ID)) trackClaim(tx, claim);
    for (const volume of tx.hostVolumes.by("node", ID)) trackHostVolume(tx, volume);
  }
}

function trackClaim(tx: Transaction, claim: VolumeClaim): void {
  const allocation = tx.allocations.get(claim.AllocationID);
  if (allocation && !isClientTerminal(allocation)) return;
  const mayBeMounted = claim.State === "attached" || claim.State === "unmounting";
  // A node that cannot be asked is not waited for. If it returns, it unmounts by itself.
  const State: ClaimState = mayBeMounted && isInReach(tx, claim.NodeID) ? "unmounting" : "detaching";
  if (State !== claim.State) moveClaim(tx, claim, State);
}

function trackHostVolume(tx: Transaction, volume: DynamicHostVolume): void {
  const { State: was, NodeID } = volume;
  if (was === "deleting") return tx.nodes.get(NodeID) ? undefined : tx.hostVolumes.delete(volume);
  const State = !isInReach(tx, NodeID) ? "unavailable" : was === "unavailable" ? "pending" : was;
  if (State !== was)
    tx.hostVolumes.put({ ...volume, State, Problem: "", ModifyIndex: tx.index, ModifyTime: tx.now });
}

function isInReach(tx: Transaction, nodeId: string): boolean {
  const node = tx.nodes.get(nodeId);
  return node !== undefined && !isSilent(node);
}
