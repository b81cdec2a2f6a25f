// CSI plugins: what a node says of those that run on it, and what the servers make of that.
import type { Dictionary, Timestamp, UnixNanos } from "@drover/base";
import type { Indexed } from "../cluster/row.js";

export interface Topology {
  readonly Segments: Dictionary<string>;
}

/** What a controller can do, under the names that `plugin status` shows. */
export const CONTROLLER_CAPABILITIES = {
  SupportsReadOnlyAttach: "ATTACH_READONLY",
  SupportsClone: "CLONE_VOLUME",
  SupportsAttachDetach: "CONTROLLER_ATTACH_DETACH",
  SupportsCreateDeleteSnapshot: "CREATE_DELETE_SNAPSHOT",
  SupportsCreateDelete: "CREATE_DELETE_VOLUME",
  SupportsExpand: "EXPAND_VOLUME",
  SupportsGetCapacity: "GET_CAPACITY",
  SupportsGet: "GET_VOLUME",
  SupportsListSnapshots: "LIST_SNAPSHOTS",
  SupportsListVolumes: "LIST_VOLUMES",
  SupportsListVolumesAttachedNodes: "LIST_VOLUMES_PUBLISHED_NODES",
  SupportsCondition: "VOLUME_CONDITION",
} as const;

export const NODE_CAPABILITIES = {
  SupportsExpand: "EXPAND_VOLUME",
  SupportsStats: "GET_VOLUME_STATS",
  RequiresNodeStageVolume: "STAGE_UNSTAGE_VOLUME",
  SupportsCondition: "VOLUME_CONDITION",
} as const;

export type CsiControllerInfo = Readonly<Record<keyof typeof CONTROLLER_CAPABILITIES, boolean>>;

export interface CsiNodeInfo extends Readonly<Record<keyof typeof NODE_CAPABILITIES, boolean>> {
  /** What the storage system calls the node. */
  readonly ID: string;
  /** 0 is no limit. */
  readonly MaxVolumes: number;
  readonly AccessibleTopology: Topology | null;
}

/** One plugin in one role on one node. It has the info of that role alone. */
export interface CsiInfo {
  readonly PluginID: string;
  readonly AllocID: string;
  readonly Healthy: boolean;
  readonly HealthDescription: string;
  readonly UpdateTime: Timestamp;
  readonly Provider: string;
  readonly ProviderVersion: string;
  readonly RequiresControllerPlugin: boolean;
  readonly RequiresTopologies: boolean;
  readonly ControllerInfo?: CsiControllerInfo;
  readonly NodeInfo?: CsiNodeInfo;
}

export type PluginRole = "controller" | "node";

export interface PluginInstance {
  readonly NodeID: string;
  readonly Role: PluginRole;
  /** It is not healthy while its node is silent. */
  readonly Info: CsiInfo;
  readonly ModifyIndex: number;
}

/** It exists while a node has it, a job runs it or a volume needs it. */
export interface CsiPlugin extends Indexed {
  readonly ID: string;
  readonly Provider: string;
  readonly Version: string;
  readonly ControllerRequired: boolean;
  /** Of the last controller that was seen. */
  readonly ControllerInfo: CsiControllerInfo | null;
  readonly ControllersHealthy: number;
  readonly NodesHealthy: number;
  readonly CreateTime: UnixNanos;
  readonly ModifyTime: UnixNanos;
}

export function isSchedulable(plugin: CsiPlugin | undefined): boolean {
  return !!plugin && plugin.NodesHealthy > 0 && (!plugin.ControllerRequired || plugin.ControllersHealthy > 0);
}
