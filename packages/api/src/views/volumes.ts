import type { Dictionary, UnixNanos } from "@drover/base";
import type {
  CsiInfo,
  CsiPlugin,
  CsiVolume,
  DynamicHostVolume,
  MountOptions,
  VolumeClaim,
  VolumeSnapshot,
} from "@drover/model";
import type { AllocationStub } from "./allocations.js";

export interface PluginStub extends Omit<
  CsiPlugin,
  "Version" | "ControllerInfo" | "CreateTime" | "ModifyTime"
> {
  readonly ControllersExpected: number;
  readonly NodesExpected: number;
}

/** By namespace, and then by job. */
export type PluginJobs = Dictionary<
  Dictionary<{ readonly Namespace: string; readonly ID: string; readonly Expected: number }>
>;

export interface PluginView extends PluginStub, Pick<CsiPlugin, "Version" | "CreateTime" | "ModifyTime"> {
  /** By node. */
  readonly Controllers: Dictionary<CsiInfo>;
  readonly Nodes: Dictionary<CsiInfo>;
  /** These three have only what the token may read. */
  readonly ControllerJobs: PluginJobs;
  readonly NodeJobs: PluginJobs;
  readonly Allocations: readonly AllocationStub[];
}

interface VolumeStanding extends Omit<PluginStub, "ID"> {
  /** Those of its claims; empty while it has none. */
  readonly AccessMode: string;
  readonly AttachmentMode: string;
  readonly Schedulable: boolean;
  readonly ResourceExhausted: null;
  readonly CreateTime: UnixNanos;
  readonly ModifyTime: UnixNanos;
}

export interface VolumeStub
  extends
    VolumeStanding,
    Pick<CsiVolume, "ID" | "Name" | "Namespace" | "ExternalID" | "PluginID" | "Topologies"> {
  readonly CurrentReaders: number;
  readonly CurrentWriters: number;
}

export interface VolumeView
  extends
    VolumeStanding,
    Omit<CsiVolume, "Sealed" | "FSType" | "HasMountFlags" | "FormerNodes" | "DoomedUntil"> {
  readonly ProviderVersion: string;
  /** If it has flags, they read `["[REDACTED]"]`. */
  readonly MountOptions: MountOptions | null;
  readonly Secrets: null;
  /** The keys are allocations' IDs. */
  readonly ReadAllocs: Dictionary<null>;
  readonly WriteAllocs: Dictionary<null>;
  readonly Allocations: readonly AllocationStub[];
  readonly Claims: readonly Pick<
    VolumeClaim,
    "AllocationID" | "NodeID" | "ExternalNodeID" | "State" | "Problem"
  >[];
}

export interface SnapshotView extends VolumeSnapshot {
  readonly PluginID: string;
  /** These two are known only as it is made. */
  readonly SourceVolumeID: string;
  readonly Name: string;
}

export type HostVolumeStub = Omit<
  DynamicHostVolume,
  "Constraints" | "Parameters" | "HostPath" | "Problem" | `Requested${string}`
>;

export interface HostVolumeView extends DynamicHostVolume {
  readonly Allocations: readonly AllocationStub[];
}
