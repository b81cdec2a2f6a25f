// A storage system in memory, as strict as the CSI specification lets one be. It notes every call that is out of order.
import { type Clock, DroverError, type ErrorCode, sleep } from "@drover/base";
import {
  CONTROLLER_CAPABILITIES,
  type CsiControllerInfo,
  type Topology,
  type VolumeSnapshot,
} from "@drover/model";
import type { CsiCalls, CsiMethod } from "@drover/rpc";

export interface StorageTraits {
  /** Otherwise it is like a file server: any node can mount a volume at any time. */
  readonly attaches?: boolean;
  readonly stages?: boolean;
  readonly maxVolumes?: number;
  readonly topologyOf?: (node: string) => Topology;
  /** How long each call takes. It takes effect half way, whether or not its caller is still there. */
  readonly callMs?: number;
}

export interface Disk {
  readonly capacity: number;
  readonly isMultiNode: boolean;
  readonly topologies: readonly Topology[];
  readonly attachedTo: Set<string>;
}

export interface StorageCall {
  readonly node: string;
  readonly method: CsiMethod;
  readonly request: Readonly<Record<string, unknown>>;
}

/** What is mounted on one machine, by path. */
export type MountTable = Map<string, { readonly externalId: string; readonly isWritable: boolean }>;

interface Caller {
  readonly node: string;
  readonly mounts: MountTable;
}

const PROBES = new Set<CsiMethod>(["probe", "identify", "describeController", "describeNode"]);
const refuse = (code: ErrorCode, message: string): never => {
  throw new DroverError(code, message);
};

export class StorageSystem {
  traits: StorageTraits;
  readonly disks = new Map<string, Disk>();
  readonly snapshots = new Map<string, VolumeSnapshot>();
  /** Those that have taken effect, or been refused. Probes are left out. */
  readonly calls: StorageCall[] = [];
  readonly violations: string[] = [];
  /** Told of each call as it arrives, and again once it has taken effect. It may throw, to fail the call. */
  intercept: (call: StorageCall, moment: "before" | "after") => void = () => {};
  readonly #clock: Clock;
  readonly #busy = new Set<string>();

  readonly #effects: { [M in CsiMethod]: (request: CsiCalls[M][0], caller: Caller) => CsiCalls[M][1] } = {
    probe: () => true,
    identify: () => ({
      Provider: "simulated",
      ProviderVersion: "1",
      RequiresControllerPlugin: this.traits.attaches === true,
      RequiresTopologies: this.traits.topologyOf !== undefined,
    }),
    describeController: () =>
      Object.fromEntries(Object.keys(CONTROLLER_CAPABILITIES).map((key) => [key, true])) as CsiControllerInfo,
    describeNode: (_, { node }) => ({
      ID: node,
      MaxVolumes: this.traits.maxVolumes ?? 0,
      AccessibleTopology: this.traits.topologyOf?.(node) ?? null,
      RequiresNodeStageVolume: this.traits.stages === true,
      SupportsStats: false,
      SupportsExpand: false,
      SupportsCondition: false,
    }),

    create: ({ Name, CapacityMin, Capabilities, Topologies }) => {
      const ExternalID = `disk-${Name}`;
      const disk = this.disks.get(ExternalID) ?? {
        capacity: CapacityMin || 2 ** 30,
        isMultiNode: Capabilities.some(({ AccessMode }) => AccessMode.startsWith("multi")),
        topologies: Topologies?.Required.slice(0, 1) ?? [],
        attachedTo: new Set<string>(),
      };
      this.disks.set(ExternalID, disk);
      return { ExternalID, Capacity: disk.capacity, Context: { made: "yes" }, Topologies: disk.topologies };
    },
    delete: ({ ExternalID }) => {
      if (this.#disk(ExternalID).attachedTo.size > 0) refuse("conflict", "it is attached");
      this.disks.delete(ExternalID);
      return null;
    },
    validate: ({ ExternalID, Capabilities }) =>
      this.#disk(ExternalID).isMultiNode ||
      Capabilities.every(({ AccessMode }) => AccessMode.startsWith("single"))
        ? ""
        : "it is for one node",
    list: () => ({ Volumes: [], NextToken: "" }),
    attach: ({ ExternalID, ExternalNodeID }) => {
      const { attachedTo, isMultiNode } = this.#disk(ExternalID);
      const other = [...attachedTo].find((node) => node !== ExternalNodeID);
      if (other && !isMultiNode) refuse("conflict", `it is attached to ${other}`);
      attachedTo.add(ExternalNodeID);
      return { device: `/dev/${ExternalID}` };
    },
    detach: ({ ExternalID, ExternalNodeID }) => {
      this.#disk(ExternalID).attachedTo.delete(ExternalNodeID);
      return null;
    },
    snapshot: ({ ExternalID, Name }) => {
      const { capacity: SizeBytes } = this.#disk(ExternalID);
      const CreateTime = Math.floor(this.#clock.now() / 1e9);
      const snapshot = {
        ID: `snap-${Name}`,
        ExternalSourceVolumeID: ExternalID,
        SizeBytes,
        CreateTime,
        IsReady: true,
      };
      this.snapshots.set(snapshot.ID, snapshot);
      return snapshot;
    },
    deleteSnapshot: ({ SnapshotID }) =>
      this.snapshots.delete(SnapshotID) ? null : refuse("not-found", "no such snapshot"),
    listSnapshots: () => ({ Snapshots: [...this.snapshots.values()], NextToken: "" }),

    stage: ({ ExternalID: externalId, StagingPath, PublishContext }, { node, mounts }) => {
      this.#requireAttached(externalId, node, PublishContext);
      mounts.set(StagingPath, { externalId, isWritable: false });
      return null;
    },
    unstage: ({ ExternalID, StagingPath }, { node, mounts }) => {
      mounts.delete(StagingPath);
      if ([...mounts.values()].some(({ externalId }) => externalId === ExternalID))
        this.violations.push(`${ExternalID} was unstaged on ${node} while it was published`);
      return null;
    },
    publish: (
      { ExternalID: externalId, StagingPath, TargetPath, IsReadOnly, PublishContext },
      { node, mounts },
    ) => {
      this.#requireAttached(externalId, node, PublishContext);
      if (this.traits.stages && !mounts.has(StagingPath)) refuse("conflict", "it is not staged");
      mounts.set(TargetPath, { externalId, isWritable: !IsReadOnly });
      return null;
    },
    unpublish: ({ TargetPath }, { mounts }) => {
      mounts.delete(TargetPath);
      return null;
    },
  };

  constructor(clock: Clock, traits: StorageTraits = { attaches: true, stages: true }) {
    this.#clock = clock;
    this.traits = traits;
  }

  /** The names of the calls so far, as in "attach client0". */
  get story(): string[] {
    return this.calls.map(
      ({ method, request, node }) => `${method} ${(request["ExternalNodeID"] as string | undefined) ?? node}`,
    );
  }

  /** `isAlive` tells whether the plugin that took the call still runs. */
  async serve<M extends CsiMethod>(
    caller: Caller,
    method: M,
    request: CsiCalls[M][0],
    isAlive: () => boolean,
  ): Promise<CsiCalls[M][1]> {
    const call = { node: caller.node, method, request } as StorageCall;
    const pause = async (): Promise<void> => {
      if (!PROBES.has(method))
        await sleep(this.#clock, (this.traits.callMs ?? 20) / 2, new AbortController().signal);
      if (!isAlive()) refuse("unavailable", "the connection broke");
    };
    const subject = "ExternalID" in request ? `${caller.node}/${request.ExternalID}` : undefined;
    if (subject && this.#busy.has(subject)) refuse("unavailable", "another call is under way");
    if (subject) this.#busy.add(subject);
    try {
      this.intercept(call, "before");
      await pause();
      if (!PROBES.has(method)) this.calls.push(call);
      const result = this.#effects[method](request, caller);
      this.intercept(call, "after");
      await pause();
      return result;
    } finally {
      if (subject) this.#busy.delete(subject);
    }
  }

  #disk(externalId: string): Disk {
    return this.disks.get(externalId) ?? refuse("not-found", `there is no ${externalId}`);
  }

  #requireAttached(externalId: string, node: string, context: CsiCalls["attach"][1]): void {
    if (!this.traits.attaches) return;
    if (!this.#disk(externalId).attachedTo.has(node) || !context["device"])
      refuse("conflict", "it is not attached");
  }
}
