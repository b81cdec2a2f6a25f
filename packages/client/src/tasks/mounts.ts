import { posix } from "node:path";
import { DroverError, lookUp, present, quote } from "@drover/base";
import { isOnlyRead } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import type { Mount } from "../drivers/driver.js";

/** A volume is read-only if the node, the group or the task says so. */
export function mountsOf({ allocation, task, driver }: TaskContext, fill: (text: string) => string): Mount[] {
  if (task.VolumeMounts.length > 0 && !driver.capabilities.mounts)
    throw new DroverError("invalid", `task driver ${quote(driver.name)} does not support host volumes`);
  const { HostVolumes } = allocation.node.fingerprint();
  return task.VolumeMounts.map(({ Volume, Destination, ReadOnly, PropagationMode, SELinuxLabel }) => {
    const volume = present(lookUp(allocation.group.Volumes, Volume), "a task mounts its group's volumes");
    const offered = lookUp(HostVolumes, volume.Source);
    if (!offered)
      throw new DroverError("invalid", `this node no longer has the host volume ${quote(volume.Source)}`);
    const taskPath = posix.resolve("/", fill(Destination));
    if (taskPath === "/") throw new DroverError("invalid", `volume ${quote(Volume)} cannot be mounted at /`);
    return {
      hostPath: offered.Path,
      taskPath,
      isReadOnly: offered.ReadOnly || isOnlyRead(volume) || ReadOnly,
      propagation: PropagationMode,
      selinuxLabel: SELinuxLabel ?? "",
    };
  });
}
