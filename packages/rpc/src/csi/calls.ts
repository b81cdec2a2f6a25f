// What can be asked of a CSI plugin, in the model's terms. All is plain JSON, so that servers can ask through a node.
import type { Dictionary } from "@drover/base";
import type {
  CsiCapability,
  CsiControllerInfo,
  CsiInfo,
  CsiNodeInfo,
  ExternalVolume,
  MountOptions,
  Topology,
  TopologyRequest,
  VolumeSnapshot,
} from "@drover/model";

export interface Capability extends CsiCapability, MountOptions {}

interface OfVolume {
  readonly ExternalID: string;
}

interface Secret {
  readonly Secrets: Dictionary<string>;
}

interface Use extends OfVolume, Secret {
  readonly Capability: Capability;
  readonly Context: Dictionary<string>;
}

interface Paging {
  /** 0 is no limit. */
  readonly PerPage: number;
  readonly NextToken: string;
}

interface Design extends Secret {
  readonly Capabilities: readonly Capability[];
  readonly Parameters: Dictionary<string>;
}

export interface Creation extends Design {
  readonly Name: string;
  readonly CapacityMin: number;
  readonly CapacityMax: number;
  readonly SnapshotID: string;
  readonly CloneID: string;
  readonly Topologies: TopologyRequest | null;
}

export interface Created extends OfVolume {
  readonly Capacity: number;
  readonly Context: Dictionary<string>;
  readonly Topologies: readonly Topology[];
}

export interface Staging extends Use {
  readonly PublishContext: Dictionary<string>;
  /** As the plugin sees it. Empty if it does not stage. */
  readonly StagingPath: string;
}

type Nothing = Record<string, never>;

/** Each is a request and its result. */
export interface ControllerCalls {
  create: [Creation, Created];
  delete: [OfVolume & Secret, null];
  /** Gives its objection, or "". */
  validate: [OfVolume & Design & Pick<Use, "Context">, string];
  list: [Paging, { readonly Volumes: readonly ExternalVolume[]; readonly NextToken: string }];
  /** Gives the context for the node's calls. */
  attach: [Use & { readonly ExternalNodeID: string; readonly IsReadOnly: boolean }, Dictionary<string>];
  detach: [OfVolume & Secret & { readonly ExternalNodeID: string }, null];
  snapshot: [OfVolume & Secret & Pick<Creation, "Name" | "Parameters">, VolumeSnapshot];
  deleteSnapshot: [Secret & Pick<Creation, "SnapshotID">, null];
  listSnapshots: [
    Paging & Secret,
    { readonly Snapshots: readonly VolumeSnapshot[]; readonly NextToken: string },
  ];
}

export interface CsiCalls extends ControllerCalls {
  /** Gives whether it is ready. */
  probe: [Nothing, boolean];
  identify: [
    Nothing,
    Pick<CsiInfo, "Provider" | "ProviderVersion" | "RequiresControllerPlugin" | "RequiresTopologies">,
  ];
  describeController: [Nothing, CsiControllerInfo];
  describeNode: [Nothing, CsiNodeInfo];
  stage: [Staging, null];
  unstage: [OfVolume & Pick<Staging, "StagingPath">, null];
  publish: [Staging & { readonly TargetPath: string; readonly IsReadOnly: boolean }, null];
  unpublish: [OfVolume & { readonly TargetPath: string }, null];
}

export type CsiMethod = keyof CsiCalls;

/**
 * A call that fails throws by what the specification has its caller do:
 *
 *   "invalid"      change the request
 *   "not-found"    check that what it names exists
 *   "conflict"     end some other use of the volume first
 *   "unavailable"  try again
 *   "internal"     it says nothing
 */
export interface CsiConnection {
  call<M extends CsiMethod>(method: M, request: CsiCalls[M][0], signal: AbortSignal): Promise<CsiCalls[M][1]>;
  close(): void;
}

/** Connects on first use, and again after a break. */
export async function connectToCsi(socketPath: string): Promise<CsiConnection> {
  return (await import("./wire.js")).dial(socketPath);
}
