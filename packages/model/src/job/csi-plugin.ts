import { posix } from "node:path";
import { about, block, duration, type Infer, oneOf, string } from "../schema/index.js";
import type { PluginRole } from "../storage/plugin.js";

/** Makes a task a CSI plugin. */
export const CsiPluginConfig = block("csi_plugin", {
  ID: string().required(),
  Type: oneOf("controller", "node", "monolith").required(),
  /** Where the task makes `csi.sock`. */
  MountDir: string().default("/csi"),
  /** Where it sees the folder that volumes are mounted in. */
  StagePublishBaseDir: string().default("/local/csi"),
  HealthTimeout: duration().default("30s").zeroMeansUnset().spelledAs(0),
}).check(function* ({ ID, MountDir, StagePublishBaseDir }) {
  if (ID.length > 128 || /\p{Cc}/u.test(ID))
    yield about("ID", "id can have up to 128 characters, and no control characters.");
  const [sockets, mounts] = [posix.resolve("/", MountDir), posix.resolve("/", StagePublishBaseDir)];
  if (sockets === mounts || [sockets, mounts].includes("/"))
    yield about("MountDir", "mount_dir and stage_publish_base_dir must differ, and neither can be /.");
});
export type CsiPluginConfig = Infer<typeof CsiPluginConfig>;

export function rolesOf({ Type }: CsiPluginConfig): PluginRole[] {
  return Type === "monolith" ? ["controller", "node"] : [Type];
}

interface Group {
  readonly Tasks: readonly { readonly CSIPluginConfig: CsiPluginConfig | null }[];
}

export function pluginsIn({ Tasks }: Group): CsiPluginConfig[] {
  return Tasks.flatMap(({ CSIPluginConfig }) => CSIPluginConfig ?? []);
}

export function runsPlugins({ TaskGroups }: { readonly TaskGroups: readonly Group[] }): boolean {
  return TaskGroups.some(({ Tasks }) => Tasks.some(({ CSIPluginConfig }) => CSIPluginConfig));
}
