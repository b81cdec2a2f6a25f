// A dynamic host volume is a row before its node is asked for anything, and until the node has removed it.
import { DroverError, lookUp, quote } from "@drover/base";
import {
  type Allocation,
  type DynamicHostVolume,
  hostVolumesOf,
  type HostVolumeState,
  isClientTerminal,
  isSilent,
} from "@drover/model";
import { specOf } from "../../jobs.js";
import { hostVolumeKey, type Tables } from "../../tables/tables.js";
import type { Transaction } from "../command.js";

type Spec = Omit<DynamicHostVolume, "State" | "Problem" | `${"Create" | "Modify"}${"Index" | "Time"}`>;
type Ref = Pick<DynamicHostVolume, "Namespace" | "ID">;

interface Step extends Pick<DynamicHostVolume, "ID" | "ModifyIndex"> {
  readonly Outcome: { readonly HostPath: string } | { readonly Problem: string };
}

export const hostVolumeCommands = {
  /** It goes to the first of the nodes that has none of its name, since others may be being made at the same time. */
  "hostVolume.add"(tx: Transaction, { Spec, NodeIDs }: { Spec: Spec; NodeIDs: readonly string[] }): string {
    if (!tx.namespaces.get(Spec.Namespace))
      throw new DroverError(
        "invalid",
        `volume ${quote(Spec.Name)} is in nonexistent namespace ${quote(Spec.Namespace)}`,
      );
    const node = NodeIDs.flatMap((id) => tx.nodes.get(id) ?? []).find(
      (one) => !isSilent(one) && lacksHostVolume(tx, one.ID, Spec.Name),
    );
    if (!node) throw new DroverError("conflict", `No node is left for the volume ${quote(Spec.Name)}.`);
    const place = { ID: tx.newId(), NodeID: node.ID, NodePool: node.NodePool };
    move(tx, { ...Spec, ...place, CreateIndex: tx.index, CreateTime: tx.now }, "pending");
    return place.ID;
  },

  "hostVolume.update"(tx: Transaction, spec: Spec): string {
    const known = existingHostVolume(tx, spec);
    if (known.State === "deleting") throw new DroverError("conflict", "volume is being deleted");
    requireUnused(tx, known, "volume cannot be updated while in use");
    const { Name, NodeID, NodePool, HostPath, PluginID } = known;
    const fixed = { Name, NodeID, NodePool, HostPath, PluginID };
    for (const key of Object.keys(fixed) as (keyof typeof fixed)[])
      if (spec[key] !== fixed[key] && (spec[key] !== "" || key === "PluginID"))
        throw new DroverError("invalid", `volume ${key} cannot be updated`);
    move(tx, { ...known, ...spec, ...fixed }, known.State === "unavailable" ? known.State : "pending");
    return known.ID;
  },

  /** `Force` is for a node that cannot be reached. What is on its disk then stays. */
  "hostVolume.remove"(tx: Transaction, { Force, ...ref }: Ref & { readonly Force: boolean }): null {
    const volume = existingHostVolume(tx, ref);
    requireUnused(tx, volume, `volume in use: ${volume.ID}`);
    const node = tx.nodes.get(volume.NodeID);
    const isInReach = node !== undefined && !isSilent(node);
    if (isInReach && !(Force && volume.State === "deleting")) move(tx, volume, "deleting");
    else if (Force || !node) tx.hostVolumes.delete(volume);
    else
      throw new DroverError(
        "conflict",
        `Node ${node.ID} is ${node.Status}, and so cannot remove the volume.`,
        {
          hint: "With -force, the volume is forgotten and its files stay.",
        },
      );
    return null;
  },

  "hostVolume.advance"(tx: Transaction, { ID, ModifyIndex, Outcome }: Step): null {
    const volume = tx.hostVolumes.get(ID);
    if (volume?.ModifyIndex !== ModifyIndex) return null;
    if ("Problem" in Outcome) move(tx, volume, volume.State, Outcome.Problem);
    else if (volume.State === "deleting") tx.hostVolumes.delete(volume);
    else move(tx, { ...volume, ...Outcome }, "ready");
    return null;
  },
};

/** A node may still offer one that the servers have forgotten. That is no obstacle. */
export function lacksHostVolume(tables: Tables, NodeID: string, Name: string): boolean {
  const offered = lookUp(tables.nodes.get(NodeID)?.HostVolumes, Name);
  const isStatic = offered !== undefined && !offered.ID;
  return !isStatic && tables.hostVolumes.count("name", hostVolumeKey({ NodeID, Name })) === 0;
}

export function existingHostVolume(tables: Tables, { Namespace, ID }: Ref): DynamicHostVolume {
  const volume = tables.hostVolumes.get(ID);
  if (volume?.Namespace !== Namespace) throw new DroverError("not-found", `volume not found: ${ID}`);
  return volume;
}

/** Those that have not ended. */
export function usersOf(tables: Tables, { NodeID, Namespace, Name }: DynamicHostVolume): Allocation[] {
  const uses = (one: Allocation): boolean =>
    hostVolumesOf(specOf(tables, one)).some(({ Source }) => Source === Name);
  return tables.allocations
    .by("node", NodeID)
    .filter((one) => one.Namespace === Namespace && !isClientTerminal(one) && uses(one));
}

function requireUnused(tables: Tables, volume: DynamicHostVolume, message: string): void {
  const [user] = usersOf(tables, volume);
  if (user) throw new DroverError("conflict", message, { hint: `Allocation ${user.ID} has it.` });
}

function move(
  tx: Transaction,
  volume: Spec & Pick<DynamicHostVolume, "CreateIndex" | "CreateTime">,
  State: HostVolumeState,
  Problem = "",
): void {
  tx.hostVolumes.put({ ...volume, State, Problem, ModifyIndex: tx.index, ModifyTime: tx.now });
}
