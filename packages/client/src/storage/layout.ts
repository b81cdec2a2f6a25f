// Where plugins and their volumes are, below the state folder's `csi`. Running plugins rely on this, so it never changes.
//
//   plugins/ALLOCATION/csi.sock
//   TYPE/PLUGIN/staging/NAMESPACE/VOLUME
//   TYPE/PLUGIN/per-alloc/ALLOCATION/VOLUME
import { createHash } from "node:crypto";
import { join } from "node:path";
import type { CsiPluginConfig } from "@drover/model";

export const SOCKET = "csi.sock";

/** `position` is the task's among the plugins of its group. */
export function socketFolder(csiDir: string, allocationId: string, position: number): string {
  return join(csiDir, "plugins", stepFor(position === 0 ? allocationId : `${allocationId}.${position}`));
}

export function mountsFolder(csiDir: string, { Type, ID }: CsiPluginConfig): string {
  return join(csiDir, Type, stepFor(ID));
}

/** These two are relative to the plugin's `mountsFolder`. */
export function stagingPath(namespace: string, volumeId: string): string {
  return join("staging", stepFor(namespace), stepFor(volumeId));
}

export function targetPath(allocationId: string, volumeId: string): string {
  return join("per-alloc", stepFor(allocationId), stepFor(volumeId));
}

/** One step of a path, which means nothing to a plugin's shell, to `mount` or to Docker. */
export function stepFor(name: string): string {
  if (/^\w[\w.-]{0,127}$/.test(name)) return name;
  const digest = createHash("sha256").update(name).digest("hex").slice(0, 16);
  return `${name.slice(0, 64).replace(/\W/g, "_")}+${digest}`;
}
