import { posix } from "node:path";
import { isSticky, isZero, parseDockerConfig, readVolume, type Task, type TaskGroup } from "@drover/model";

/** What a group may keep on its node, to end the sentence "It has ...". Undefined if nothing. */
export function localStateOf(group: TaskGroup): string | undefined {
  if (isSticky(group)) return "a sticky disk";
  if (!isZero(group.Volumes)) return "a volume";
  return group.Tasks.some(mountsFromTheNode) ? "a Docker volume, or a mount from the node" : undefined;
}

/** A relative path starts in the task's folder. What cannot be known here is taken for state. */
function mountsFromTheNode({ Driver, Config }: Task): boolean {
  if (Driver !== "docker") return false;
  const { record } = parseDockerConfig(Config);
  if (!record) return true;
  const isOwn = (source = "/"): boolean =>
    !/^[/$]/.test(source) && `${posix.join("allocation/task", source)}/`.startsWith("allocation/");
  return (
    record.volumes.some((text) => record.volume_driver !== "" || !isOwn(readVolume(text)?.source)) ||
    [...record.mount, ...record.mounts].some(({ type, source }) =>
      type === "bind" ? !isOwn(source) : type !== "tmpfs" && source !== "",
    )
  );
}
