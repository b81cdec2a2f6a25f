import { hasCode, lookUp } from "@drover/base";
import { allocationIndex, csiVolumeId, groupOf, isOnlyRead, type Volume } from "@drover/model";
import type { Allocation, CsiVolume, Drover } from "@drover/sdk";
import type { Detail } from "../terminal/format.js";
import { tableOf } from "../terminal/layout.js";
import { describeMountOptions } from "../volumes/describe.js";

/** By the group's name for it: each CSI volume that exists, and that the token may read. */
export async function volumesOf(drover: Drover, allocation: Allocation): Promise<Map<string, CsiVolume>> {
  const found = new Map<string, CsiVolume>();
  for (const volume of Object.values(groupOf(allocation.Job, allocation.TaskGroup)?.Volumes ?? {})) {
    if (volume.Type !== "csi") continue;
    try {
      found.set(
        volume.Name,
        await drover.volumes.read({ id: idOf(allocation, volume), namespace: allocation.Namespace }),
      );
    } catch (error) {
      if (!hasCode(error, "not-found", "forbidden")) throw error;
    }
  }
  return found;
}

export function describeMounts(
  allocation: Allocation,
  taskName: string,
  known: ReadonlyMap<string, CsiVolume>,
  { verbose }: Detail,
): string[] {
  const group = groupOf(allocation.Job, allocation.TaskGroup);
  const mounts = (group?.Tasks.find(({ Name }) => Name === taskName)?.VolumeMounts ?? []).flatMap((mount) => {
    const volume = lookUp(group?.Volumes, mount.Volume);
    return volume
      ? { volume, isReadOnly: mount.ReadOnly || isOnlyRead(volume), stored: known.get(volume.Name) }
      : [];
  });
  return (["Host", "CSI"] as const).flatMap((kind) => {
    const own = mounts.filter(({ volume }) => (volume.Type === "csi") === (kind === "CSI"));
    const isFull = verbose && kind === "CSI";
    const rows = tableOf(own, [
      ["Name", ({ volume }) => volume.Name],
      ["ID", ({ volume }) => idOf(allocation, volume)],
      isFull && ["Plugin", ({ stored }) => stored?.PluginID ?? ""],
      isFull && ["Provider", ({ stored }) => stored?.Provider ?? ""],
      isFull && ["Schedulable", ({ stored }) => stored?.Schedulable ?? ""],
      ["Read Only", ({ isReadOnly }) => isReadOnly],
      isFull && ["Mount Options", ({ volume, stored }) => describeMountOptions(optionsOf(volume, stored))],
    ]);
    return own.length > 0 ? ["", `${kind} Volumes:`, ...rows] : [];
  });
}

function idOf({ Name }: Allocation, volume: Volume): string {
  return csiVolumeId(volume, allocationIndex(Name));
}

function optionsOf({ MountOptions: own }: Volume, stored: CsiVolume | undefined): CsiVolume["MountOptions"] {
  const { FSType = "", MountFlags = [] } = stored?.MountOptions ?? {};
  return { FSType: own?.FSType || FSType, MountFlags: [...(own?.MountFlags ?? []), ...MountFlags] };
}
