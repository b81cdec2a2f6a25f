import { DroverError, lookUp, quote, type UnixNanos, unixNanos } from "@drover/base";
import {
  attachmentKey,
  type ClaimRef,
  type CsiVolume,
  isClientTerminal,
  isEqual,
  isReleasing,
  isZero,
  keyOfVolume,
  volumeKey,
  type VolumeRef,
  type VolumeRegistration,
} from "@drover/model";
import { externalKey, type Tables } from "../../tables/tables.js";
import type { Transaction } from "../command.js";
import { activeKey } from "../keyring.js";
import { detachFrom, wishFor } from "./claims.js";

/** By what errors call them. In an update, leaving one out keeps it. */
const FIXED = {
  Name: "name",
  ExternalID: "external ID",
  PluginID: "plugin ID",
  CloneID: "clone ID",
  SnapshotID: "snapshot ID",
  Parameters: "parameters",
} as const;

interface Registering {
  readonly Volumes: readonly VolumeRegistration[];
  /** Their plugin has just given their external IDs. */
  readonly AreCreated: boolean;
}

interface Resealed extends VolumeRef {
  /** Of the volume that was unsealed. */
  readonly ModifyIndex: number;
  readonly Data: Uint8Array;
}

export const csiVolumeCommands = {
  /** Gives the keys of the volumes. */
  "csiVolume.put"(tx: Transaction, { Volumes, AreCreated }: Registering): string[] {
    const added = new Set<string>();
    const settled = Volumes.map((volume) => {
      if (volume.Sealed && volume.Sealed.KeyID !== activeKey(tx)?.KeyID)
        throw new DroverError("unavailable", "The data key has just been replaced.");
      const isAttached = tx.csiPlugins.get(volume.PluginID)?.ControllerInfo?.SupportsAttachDetach;
      if ((AreCreated || isAttached) && !tx.csiVolumes.get(keyOfVolume(volume))) {
        if (added.has(externalKey(volume)) || tx.csiVolumes.count("external", externalKey(volume)) > 0)
          throw secondNameFor(volume, AreCreated);
        added.add(externalKey(volume));
      }
      return registered(tx, volume);
    });
    for (const volume of settled) {
      const known = tx.csiVolumes.get(keyOfVolume(volume));
      const fresh = { FormerNodes: [], DoomedUntil: unixNanos(0), CreateIndex: tx.index, CreateTime: tx.now };
      tx.csiVolumes.put({ ...fresh, ...known, ...volume, ModifyIndex: tx.index, ModifyTime: tx.now });
    }
    return settled.map(keyOfVolume);
  },

  /** Keeps claims away while its plugin deletes it. It lapses, so a leader that dies leaves nothing stuck. */
  "csiVolume.doom"(tx: Transaction, { Until, ...ref }: VolumeRef & { readonly Until: UnixNanos }): null {
    const volume = existingVolume(tx, ref);
    for (const { Namespace, ID } of Until > tx.now ? tx.csiVolumes.by("external", externalKey(volume)) : [])
      requireUnclaimed(tx, { Namespace, VolumeID: ID }, false);
    tx.csiVolumes.put({ ...volume, DoomedUntil: Until });
    return null;
  },

  /** `Force` gives up on the claims of allocations that have ended, whatever they have left attached. */
  "csiVolume.remove"(tx: Transaction, { Force, ...ref }: VolumeRef & { readonly Force: boolean }): null {
    const volume = existingVolume(tx, ref);
    requireUnclaimed(tx, ref, Force);
    for (const claim of tx.volumeClaims.by("volume", volumeKey(ref))) tx.volumeClaims.delete(claim);
    tx.csiVolumes.delete(volume);
    return null;
  },

  /** Claims are released unasked. This is for what none accounts for, as after a restore. */
  "csiVolume.detach"(tx: Transaction, ref: Omit<ClaimRef, "AllocationID">): null {
    const { NodeID, VolumeID, Namespace } = ref;
    const volume = existingVolume(tx, ref);
    const user = tx.allocations
      .by("node", NodeID)
      .find((one) => !isClientTerminal(one) && one.Namespace === Namespace && wishFor(tx, one, VolumeID));
    if (user)
      throw new DroverError("conflict", `volume in use: allocation ${user.ID} has ${quote(VolumeID)}`, {
        hint: "Stop the allocation first. If its node will never return, purge the node.",
      });
    if (tx.volumeClaims.count("attachment", attachmentKey(ref)) > 0) return null;
    const ExternalNodeID =
      lookUp(tx.nodes.get(NodeID)?.CSINodePlugins, volume.PluginID)?.NodeInfo?.ID ??
      volume.FormerNodes.find((node) => node.NodeID === NodeID)?.ExternalNodeID;
    if (ExternalNodeID === undefined)
      throw new DroverError(
        "not-found",
        `Node ${quote(NodeID)} does not run the plugin ${quote(volume.PluginID)}.`,
      );
    if (tx.csiPlugins.get(volume.PluginID)?.ControllerInfo?.SupportsAttachDetach)
      detachFrom(tx, volume, { NodeID, ExternalNodeID });
    return null;
  },

  /** To users nothing changes, so `ModifyIndex` stays. A volume that has been updated since is skipped. */
  "csiVolume.reseal"(
    tx: Transaction,
    { KeyID, Volumes }: { KeyID: string; Volumes: readonly Resealed[] },
  ): null {
    if (activeKey(tx)?.KeyID !== KeyID) return null;
    for (const { ModifyIndex, Data, ...ref } of Volumes) {
      const volume = tx.csiVolumes.get(volumeKey(ref));
      if (volume?.ModifyIndex === ModifyIndex) tx.csiVolumes.put({ ...volume, Sealed: { KeyID, Data } });
    }
    return null;
  },
};

export function existingVolume(tables: Tables, ref: VolumeRef): CsiVolume {
  const volume = tables.csiVolumes.get(volumeKey(ref));
  if (!volume) throw new DroverError("not-found", `volume not found: ${ref.VolumeID}`);
  return volume;
}

/** What a registration comes to, given the volume that it may update. Throws if it cannot be taken. */
export function registered(tables: Tables, given: VolumeRegistration): VolumeRegistration {
  const { Namespace, ID, PluginID } = given;
  if (!tables.namespaces.get(Namespace))
    throw new DroverError("invalid", `volume ${quote(ID)} is in nonexistent namespace ${quote(Namespace)}`);
  const known = tables.csiVolumes.get(keyOfVolume(given));
  if (!known) {
    if (tables.csiPlugins.get(PluginID)) return given;
    throw new DroverError("invalid", `no CSI plugin named: ${PluginID} could be found`, {
      hint: "Run its job first. `plugin status` lists the plugins.",
    });
  }
  // What is being released does not count: it may be waiting for the right secrets.
  if (!tables.volumeClaims.every("volume", keyOfVolume(known), isReleasing))
    throw new DroverError("conflict", "volume cannot be updated while in use");
  const objections = [...objectionsTo(given, known)];
  if (objections.length > 0) throw new DroverError("invalid", objections.join("\n"));
  const { Name, ExternalID, CloneID, SnapshotID, Parameters, Capacity } = known;
  const settledBy = known.Topologies.length > 0 ? known : given;
  return {
    ...given,
    Name,
    ExternalID,
    CloneID,
    SnapshotID,
    Parameters,
    Capacity,
    Context: isZero(given.Context) ? known.Context : given.Context,
    Topologies: settledBy.Topologies,
    RequestedTopologies: settledBy.RequestedTopologies,
  };
}

function* objectionsTo(given: VolumeRegistration, known: CsiVolume): Iterable<string> {
  for (const [key, name] of Object.entries(FIXED) as [keyof typeof FIXED, string][])
    if (!isZero(given[key]) && !isEqual(given[key], known[key])) yield `volume ${name} cannot be updated`;
  const { RequestedTopologies: asked, RequestedCapacityMin: least, RequestedCapacityMax: most } = given;
  if (asked && known.Topologies.length > 0 && !isEqual(asked, known.RequestedTopologies))
    yield "volume topology request cannot be updated";
  if (known.Capacity > 0 && (least > known.Capacity || (most || Infinity) < known.Capacity))
    yield `volume capacity cannot be updated to a range that leaves out its ${known.Capacity} bytes`;
}

/** As two volumes, one disk could have two writers, and the release of either would detach it from both. */
function secondNameFor({ PluginID, Name, ExternalID }: VolumeRegistration, isCreated: boolean): DroverError {
  const what = isCreated ? `name ${quote(Name)}` : `external ID ${quote(ExternalID)}`;
  return new DroverError("conflict", `Another volume of ${quote(PluginID)} has the ${what}.`, {
    hint: "That is the storage system's, and so is shared by all namespaces.",
  });
}

function requireUnclaimed(tables: Tables, ref: VolumeRef, isForced: boolean): void {
  const claim = tables.volumeClaims
    .by("volume", volumeKey(ref))
    .find((one) => !(isForced && isReleasing(one)));
  if (!claim) return;
  const hint = isReleasing(claim)
    ? `It is still ${claim.State} on node ${claim.NodeID}. ${claim.Problem}`.trimEnd()
    : `Allocation ${claim.AllocationID} has it.`;
  throw new DroverError("conflict", `volume in use: ${ref.VolumeID}`, { hint });
}
