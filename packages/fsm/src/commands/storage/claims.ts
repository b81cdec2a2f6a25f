// Taking a claim, and each step of its life. All of these are safe to repeat.
import { type Dictionary, DroverError, lookUp, present, quote, type UnixNanos } from "@drover/base";
import {
  type Allocation,
  allocationIndex,
  attachmentKey,
  canShare,
  claimKey,
  type ClaimRef,
  type ClaimState,
  type CsiVolume,
  csiVolumesOf,
  flawOfUse,
  isClientTerminal,
  isSilent,
  type VolumeClaim,
  volumeKey,
  type VolumeWish,
} from "@drover/model";
import { specOf } from "../../jobs.js";
import type { Tables } from "../../tables/tables.js";
import type { Transaction } from "../command.js";

const KEPT_FORMER_NODES = 4;

interface Step {
  readonly Claim: ClaimRef;
  /** The state in which the step was taken. If the claim has left it, the outcome means nothing. */
  readonly From: ClaimState;
  readonly Outcome:
    | { readonly Done: Dictionary<string> }
    | { readonly Problem: string; readonly IsFinal: boolean };
}

export const claimCommands = {
  "volumeClaim.take"(tx: Transaction, ref: ClaimRef): null {
    if (tx.volumeClaims.get(claimKey(ref))) return null;
    const terms = termsOfClaim(tx, ref, tx.now);
    tx.volumeClaims.put({
      PublishContext: {},
      Problem: "",
      CreateIndex: tx.index,
      ModifyIndex: tx.index,
      ...terms,
    });
    return null;
  },

  "volumeClaim.advance"(tx: Transaction, { Claim, From, Outcome }: Step): null {
    const claim = tx.volumeClaims.get(claimKey(Claim));
    if (claim?.State !== From) return null;
    if (!("Done" in Outcome)) {
      const State = Outcome.IsFinal && From === "attaching" ? "refused" : From;
      tx.volumeClaims.put({ ...claim, State, Problem: Outcome.Problem, ModifyIndex: tx.index });
    } else if (From === "attaching") moveClaim(tx, { ...claim, PublishContext: Outcome.Done }, "attached");
    else if (From === "unmounting") moveClaim(tx, claim, "detaching");
    else if (From === "detaching") endClaim(tx, claim);
    return null;
  },

  /**
   * For a volume that its storage system says is attached elsewhere. A call that was given up for can have taken
   * effect after its node was detached, so each former node is detached once more.
   */
  "volumeClaim.sweep"(tx: Transaction, ref: ClaimRef): null {
    const volume = tx.csiVolumes.get(volumeKey(ref));
    if (!volume) return null;
    for (const node of volume.FormerNodes)
      if (tx.volumeClaims.count("attachment", attachmentKey({ ...ref, ...node })) === 0)
        detachFrom(tx, volume, node);
    tx.csiVolumes.put({ ...volume, FormerNodes: [] });
    return null;
  },
};

type Terms = Omit<VolumeClaim, "PublishContext" | "Problem" | "CreateIndex" | "ModifyIndex">;

/** Throws "conflict" if the claim may be had later, and "invalid" if it never can. */
export function termsOfClaim(tables: Tables, ref: ClaimRef, now: UnixNanos): Terms {
  const { Namespace, VolumeID, NodeID, AllocationID } = ref;
  const allocation = tables.allocations.get(AllocationID);
  const isOwn = allocation?.NodeID === NodeID && allocation.Namespace === Namespace;
  const wish = isOwn ? wishFor(tables, allocation, VolumeID) : undefined;
  if (!allocation || !wish) throw new DroverError("invalid", "no allocation on this node asks for it");
  if (isClientTerminal(allocation)) throw new DroverError("invalid", "the allocation has ended");
  const volume = tables.csiVolumes.get(volumeKey(ref));
  if (!volume) throw new DroverError("invalid", "volume not found");
  const flaw = flawOfUse(volume.RequestedCapabilities, wish);
  if (flaw) throw new DroverError("invalid", `volume ${flaw}`);

  const node = tables.nodes.get(NodeID);
  const place = node && !isSilent(node) && lookUp(node.CSINodePlugins, volume.PluginID)?.NodeInfo;
  if (!place)
    throw new DroverError("conflict", `CSI plugin ${quote(volume.PluginID)} is not running on this node`);
  if (now < volume.DoomedUntil) throw new DroverError("conflict", "volume is being deleted");
  const holders = holdersOf(tables, ref);
  if (!canShare(volume.RequestedCapabilities, [...holders, wish])) {
    const rival = present(holders.find(({ IsReadOnly }) => !IsReadOnly) ?? holders[0], "one use alone fits");
    throw new DroverError("conflict", `volume max claims reached: allocation ${rival.AllocationID} has it`);
  }

  const plugin = present(tables.csiPlugins.get(volume.PluginID), "a plugin outlasts its volumes");
  const NeedsController = plugin.ControllerRequired && (plugin.ControllerInfo?.SupportsAttachDetach ?? true);
  const { AccessMode, AttachmentMode, IsReadOnly } = wish;
  return {
    Namespace,
    VolumeID,
    NodeID,
    AllocationID,
    JobID: allocation.JobID,
    State: NeedsController ? "attaching" : "attached",
    ExternalNodeID: place.ID,
    NeedsController,
    AccessMode,
    AttachmentMode,
    IsReadOnly,
  };
}

/** The claims of allocations, those that are being released included. */
export function holdersOf(tables: Tables, ref: Pick<ClaimRef, "Namespace" | "VolumeID">): VolumeClaim[] {
  return tables.volumeClaims.by("volume", volumeKey(ref)).filter(({ AllocationID }) => AllocationID !== "");
}

export function wishFor(tables: Tables, allocation: Allocation, volumeId: string): VolumeWish | undefined {
  const wishes = csiVolumesOf(specOf(tables, allocation), allocationIndex(allocation.Name));
  return wishes.find(({ VolumeID }) => VolumeID === volumeId);
}

export function moveClaim(tx: Transaction, claim: VolumeClaim, State: ClaimState): void {
  if (State === "detaching" && !claim.NeedsController) tx.volumeClaims.delete(claim);
  else tx.volumeClaims.put({ ...claim, State, Problem: "", ModifyIndex: tx.index });
}

/** Has a volume detached from a node on which no allocation claims it. */
export function detachFrom(tx: Transaction, volume: CsiVolume, node: CsiVolume["FormerNodes"][number]): void {
  tx.volumeClaims.put({
    Namespace: volume.Namespace,
    VolumeID: volume.ID,
    AllocationID: "",
    JobID: "",
    State: "detaching",
    NeedsController: true,
    IsReadOnly: true,
    PublishContext: {},
    Problem: "",
    CreateIndex: tx.index,
    ModifyIndex: tx.index,
    ...present(volume.RequestedCapabilities[0], "a volume has a capability"),
    ...node,
  });
}

function endClaim(tx: Transaction, claim: VolumeClaim): void {
  const { NodeID, ExternalNodeID, AllocationID } = claim;
  tx.volumeClaims.delete(claim);
  if (AllocationID === "") return;
  const volume = present(tx.csiVolumes.get(volumeKey(claim)), "a volume outlasts its claims");
  const others = volume.FormerNodes.filter((node) => node.NodeID !== NodeID);
  // To users the volume is as it was, so its index stays.
  tx.csiVolumes.put({
    ...volume,
    FormerNodes: [...others, { NodeID, ExternalNodeID }].slice(-KEPT_FORMER_NODES),
  });
}
