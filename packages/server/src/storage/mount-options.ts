import { type Tables, wishFor } from "@drover/fsm";
import type { CsiVolume, MountOptions, VolumeClaim, VolumeSecrets } from "@drover/model";

/** Each that the job gives takes the place of the volume's. */
export function mountOptionsOf(
  tables: Tables,
  claim: VolumeClaim,
  volume: CsiVolume,
  secrets: VolumeSecrets,
): MountOptions {
  const allocation = tables.allocations.peek(claim.AllocationID);
  const own = allocation && wishFor(tables, allocation, claim.VolumeID)?.MountOptions;
  return {
    FSType: own?.FSType || volume.FSType,
    MountFlags: own?.MountFlags.length ? own.MountFlags : secrets.MountFlags,
  };
}
