import type { Dictionary, KeyValueStore } from "@drover/base";
import type { Consul } from "@drover/consul";
import type { AllocatedDevices, NodeDevices } from "@drover/model";
import type { Vault } from "@drover/vault";
import type { NodeContext } from "../allocations/context.js";
import type { ArtifactFetcher } from "../artifacts/fetcher.js";
import type { MeshHost } from "../connect/mesh-host.js";
import type { Driver } from "../drivers/driver.js";
import type { Disk } from "../files/folder.js";
import type { HostFacts } from "../fingerprint/host.js";
import type { MachineMeter } from "../metrics/machine.js";
import type { GroupNetworks } from "../networks/group-networks.js";
import type { Prober } from "../services/probes/prober.js";
import type { StorageHost } from "../storage/storage-host.js";
import type { TaskSockets } from "../task-api/sockets.js";
import type { TemplateSettings } from "../templates/settings.js";
import type { Templating } from "../templates/templating.js";
import type { UserCheck } from "./user-rules.js";

/** All that a client touches on its machine. */
export interface Host {
  readonly store: KeyValueStore;
  readonly disk: Disk;
  readonly storage: StorageHost;
  /** Those of plugins among them, so the list can change. */
  readonly drivers: readonly Driver[];
  readonly plugins?: Plugins | undefined;
  readonly artifacts?: ArtifactFetcher;
  /** There are none without root, or away from Linux. */
  readonly networks?: GroupNetworks | undefined;
  readonly taskSockets?: TaskSockets | undefined;
  /** Undefined if the client is told to leave it alone. Otherwise it may or may not be running. */
  readonly consul?: Consul | undefined;
  /** Undefined if `consul` is. */
  readonly mesh?: MeshHost | undefined;
  /** Undefined unless it is enabled. */
  readonly vault?: Vault | undefined;
  readonly checkUser?: UserCheck;
  readonly facts: HostFacts;
  /** The agent's variables that tasks may inherit. */
  readonly environment: Dictionary<string>;
  readonly meter: MachineMeter;
  readonly prober: Prober;
  /** Its code is loaded only on a node that has a task with a template. */
  templating(node: NodeContext, settings: TemplateSettings): Promise<Templating>;
  /** For whoever opened it to call, once the client has stopped. Tasks are not affected. */
  close(): Promise<void>;
}

/** What external programs add to a node. They report their own changes, so asking for a fingerprint is free. */
export interface Plugins {
  readonly drivers: readonly Driver[];
  readonly devices: readonly NodeDevices[];
  /** Resolves once anything may have changed since it last did. It serves one caller. */
  changed(signal: AbortSignal): Promise<void>;
  /** Readies devices for a run of a task. Resolves with the variables that the task is to get. */
  reserve(given: AllocatedDevices, signal: AbortSignal): Promise<Dictionary<string>>;
}
