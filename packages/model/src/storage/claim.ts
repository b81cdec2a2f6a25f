// An allocation's hold on a CSI volume. It is a row from before anything is attached until all has been undone.
//
//   attaching ──▶ attached ──▶ unmounting ──▶ detaching ──▶ gone
//      │  └─────▶ refused ───────────────────────▲
//      └─────────────────────────────────────────┘
import type { Dictionary } from "@drover/base";
import type { Indexed } from "../cluster/row.js";
import type { VolumeUsage } from "./access.js";
import { volumeKey, type VolumeRef } from "./csi-volume.js";

/** How the event begins by which a task says that it has yet to get a claim. */
export const WAITING_FOR_VOLUME = "Waiting for volume";

export type ClaimState =
  /** A controller is to attach the volume to the node. */
  | "attaching"
  /** The node may mount it. */
  | "attached"
  /** The controller will not attach it, and the allocation is to fail. */
  | "refused"
  /** The allocation has ended. Its node is to confirm that nothing is mounted. */
  | "unmounting"
  /** A controller is to detach it, unless another claim on the node needs it. */
  | "detaching";

export interface ClaimRef extends VolumeRef {
  readonly NodeID: string;
  /** Empty for one that only detaches what may have been left attached. */
  readonly AllocationID: string;
}

export interface VolumeClaim extends ClaimRef, VolumeUsage, Indexed {
  readonly State: ClaimState;
  /** Empty if `AllocationID` is. */
  readonly JobID: string;
  /** What the storage system calls the node, for when the node is gone. */
  readonly ExternalNodeID: string;
  readonly NeedsController: boolean;
  /** From the controller, for the node. */
  readonly PublishContext: Dictionary<string>;
  /** Why its last step failed, or "". */
  readonly Problem: string;
}

/** Of one volume's claims on one node, whose steps are taken one at a time. */
export function attachmentKey(ref: Omit<ClaimRef, "AllocationID">): string {
  return `${volumeKey(ref)}\0${ref.NodeID}`;
}

export function claimKey(ref: ClaimRef): string {
  return `${attachmentKey(ref)}\0${ref.AllocationID}`;
}

export function isReleasing({ State }: Pick<VolumeClaim, "State">): boolean {
  return State === "unmounting" || State === "detaching";
}
