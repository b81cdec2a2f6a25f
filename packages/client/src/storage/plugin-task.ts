// What a task with a `csi_plugin` block is given.
import { join, posix } from "node:path";
import { type Dictionary, DroverError, lookUp, quote } from "@drover/base";
import type { CsiPluginConfig } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import type { Mount } from "../drivers/driver.js";
import { canBeDialled } from "../files/listeners.js";
import type { Hook } from "../hooks.js";
import { mountsFolder, SOCKET, socketFolder } from "./layout.js";

export interface PluginPlaces {
  readonly config: CsiPluginConfig;
  /** These two are on the host. */
  readonly sockets: string;
  readonly mounts: string;
  /** The same as the task sees them. Undefined if it sees the host's files. */
  readonly inside: { readonly sockets: string; readonly mounts: string } | undefined;
}

/** Undefined for a task that is no plugin. */
export function placesOf(context: TaskContext): PluginPlaces | undefined {
  const { allocation, task } = context;
  const { CSIPluginConfig: config } = task;
  if (!config) return undefined;
  const inside = {
    sockets: posix.resolve("/", config.MountDir),
    mounts: posix.resolve("/", config.StagePublishBaseDir),
  };
  return {
    config,
    sockets: socketsOf(context),
    mounts: mountsFolder(allocation.node.host.storage.csiDir, config),
    inside: context.driver.capabilities.fileIsolation === "none" ? undefined : inside,
  };
}

export const csiPlugin: Hook<TaskContext> = {
  name: "CSI plugin",
  async setUp(context) {
    const places = placesOf(context);
    if (!places) return;
    requireUsable(context, places);
    const { storage } = context.allocation.node.host;
    // A plugin may run as any user. Only the agent's can pass through the state folder.
    await storage.makeFolder(places.sockets, { mode: 0o777 });
    await storage.makeFolder(places.mounts);
    await storage.removeIfEmpty(join(places.sockets, SOCKET));
  },
  async tearDown(context) {
    if (context.task.CSIPluginConfig)
      await context.allocation.node.host.storage.removeTree(socketsOf(context));
  },
};

export function pluginVariables(context: TaskContext): Dictionary<string> {
  const places = placesOf(context);
  return places ? { CSI_ENDPOINT: `unix://${join((places.inside ?? places).sockets, SOCKET)}` } : {};
}

export function pluginMounts(context: TaskContext): Mount[] {
  const { config, sockets = "", mounts = "", inside } = placesOf(context) ?? {};
  if (!inside) return [];
  const mount = (
    hostPath: string,
    taskPath: string,
    propagation: Mount["propagation"] = "private",
  ): Mount => ({
    hostPath,
    taskPath,
    propagation,
    isReadOnly: false,
    selinuxLabel: "",
  });
  return [
    mount(sockets, inside.sockets),
    // Disks that are attached later appear in the host's /dev.
    ...(config?.Type === "controller"
      ? []
      : [mount(mounts, inside.mounts, "bidirectional"), mount("/dev", "/dev")]),
  ];
}

function socketsOf({ allocation: { node, assignment, group }, task }: TaskContext): string {
  const position = group.Tasks.filter(({ CSIPluginConfig }) => CSIPluginConfig).findIndex(
    ({ Name }) => Name === task.Name,
  );
  return socketFolder(node.host.storage.csiDir, assignment.ID, position);
}

function requireUsable({ task, driver }: TaskContext, { config, sockets, inside }: PluginPlaces): void {
  const { fileIsolation, mounts } = driver.capabilities;
  // Tasks would otherwise be given the empty folder below a mount that only the plugin sees.
  if (inside && (!mounts || (fileIsolation === "chroot" && config.Type !== "controller")))
    throw new DroverError(
      "invalid",
      `the driver ${quote(driver.name)} cannot run a ${config.Type} plugin. Use docker or raw_exec`,
    );
  if (!inside && !lookUp(task.Env, "CSI_ENDPOINT") && !canBeDialled(join(sockets, SOCKET)))
    throw new DroverError(
      "invalid",
      `${join(sockets, SOCKET)} is too long for a socket. Give the client a shorter state_dir`,
    );
}
