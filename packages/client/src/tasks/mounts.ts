import { posix } from "node:path";
import { DroverError, lookUp, present, quote } from "@drover/base";
import { allocationIndex, csiVolumeId, type HostVolume, isOnlyRead, type Volume } from "@drover/model";
import type { AllocationContext, TaskContext } from "../allocations/context.js";
import type { Mount } from "../drivers/driver.js";

/** A volume is read-only if the node, the group or the task says so. */
export function mountsOf({ allocation, task, driver }: TaskContext, fill: (text: string) => string): Mount[] {
  return task.VolumeMounts.map(({ Volume: name, Destination, ReadOnly, PropagationMode, SELinuxLabel }) => {
    const volume = present(lookUp(allocation.group.Volumes, name), "a task mounts its group's volumes");
    const kind = volume.Type === "csi" ? "CSI" : "host";
    if (!driver.capabilities.mounts)
      throw new DroverError("invalid", `task driver ${quote(driver.name)} does not support ${kind} volumes`);
    const offered = sourceOf(allocation, volume);
    if (!offered)
      throw new DroverError("invalid", `this node no longer has the ${kind} volume ${quote(volume.Source)}`);
    const taskPath = posix.resolve("/", fill(Destination));
    if (taskPath === "/") throw new DroverError("invalid", `volume ${quote(name)} cannot be mounted at /`);
    return {
      hostPath: offered.Path,
      taskPath,
      isReadOnly: offered.ReadOnly || isOnlyRead(volume) || ReadOnly,
      propagation: PropagationMode,
      selinuxLabel: SELinuxLabel ?? "",
    };
  });
}

function sourceOf(
  { node, assignment }: AllocationContext,
  volume: Volume,
): Omit<HostVolume, "Name"> | undefined {
  if (volume.Type !== "csi") return lookUp(node.fingerprint().HostVolumes, volume.Source);
  const Path = node.storage.mounts.pathOf(
    assignment.ID,
    csiVolumeId(volume, allocationIndex(assignment.Name)),
  );
  return Path === undefined ? undefined : { Path, ReadOnly: false };
}
