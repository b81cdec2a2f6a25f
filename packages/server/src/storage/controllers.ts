import { DroverError, quote } from "@drover/base";
import { roleKey, type Tables } from "@drover/fsm";
import { CONTROLLER_CAPABILITIES, type CsiControllerInfo, type CsiInfo } from "@drover/model";

export interface Controller {
  readonly nodeId: string;
  readonly info: CsiInfo;
  readonly can: (capability: keyof CsiControllerInfo) => boolean;
  /** Throws "invalid" if it cannot. */
  readonly require: (capability: keyof CsiControllerInfo) => void;
}

/** Always the same one while that is healthy, so that its node can keep a volume's calls in order. */
export function controllerOf(tables: Tables, pluginId: string): Controller {
  const [instance] = tables.pluginInstances.by("healthy", roleKey(pluginId, "controller"));
  if (!instance) {
    if (!tables.csiPlugins.get(pluginId))
      throw new DroverError("not-found", `plugin ${quote(pluginId)} not found`);
    throw new DroverError("conflict", `CSI plugin ${quote(pluginId)} has no healthy controller`);
  }
  const can: Controller["can"] = (capability) => instance.Info.ControllerInfo?.[capability] ?? false;
  return {
    nodeId: instance.NodeID,
    info: instance.Info,
    can,
    require(capability) {
      if (can(capability)) return;
      throw new DroverError(
        "invalid",
        `CSI plugin ${quote(pluginId)} does not support ${CONTROLLER_CAPABILITIES[capability]}`,
      );
    },
  };
}
