// What a client keeps across its own restarts. Every later release must be able to read these.
import type { Dictionary, UnixNanos } from "@drover/base";
import type { Assignment, Halt, Health, TaskState } from "@drover/model";
import type { Term } from "@drover/vault";
import type { RunAddress, RunHandle } from "../drivers/driver.js";
import type { Attachment } from "../networks/group-networks.js";
import type { RestartHistory } from "../tasks/restart-policy.js";

export interface Identity {
  readonly nodeId: string;
  readonly secret: string;
}

export interface AllocationRecord {
  readonly assignment: Assignment;
  readonly tasks: Dictionary<TaskRecord>;
  readonly network?: Attachment;
  /** Until it has ended. */
  readonly tokens?: readonly HeldToken[];
  /** What each check last came to, by its ID. Until it has ended. */
  readonly checks?: Dictionary<Health>;
  readonly roll?: RollRecord;
  /** With an empty `deploymentId`, it was reached under the `migrate` block. */
  readonly verdict?: { readonly deploymentId: string; readonly healthy: boolean };
  /** The servers had it stopped before it had ended by itself. */
  readonly dismissed?: true;
  /** This node stopped it, unasked, for having been without its servers too long. */
  readonly cutOff?: true;
  /** Its tasks are dead and it has been torn down. */
  readonly ended: boolean;
  /** The record outlasts the folder, so that the allocation is not run again and its outcome is still reported. */
  readonly collection?: Collection;
}

export interface RollRecord {
  /** The ID of the last turn that it took, or 0. */
  readonly took: number;
  /** That turn has no verdict yet. */
  readonly isProving?: true;
  readonly failure?: Halt;
}

export interface HeldToken {
  readonly task: string;
  /** Of its identity. */
  readonly name: string;
  readonly jwt: string;
  /** By this node's clock. Absent if it never expires. */
  readonly renewAt?: UnixNanos;
}

export interface Collection {
  /** Ends the sentence "It was collected because ...". */
  readonly reason: string;
  /** Until then, part of the folder may be left. */
  readonly isDone: boolean;
}

export interface TaskRecord {
  readonly state: TaskState;
  readonly restarts: RestartHistory;
  /** When the next run is due, after a failure. */
  readonly restartAt?: UnixNanos;
  /** An operator wants `run` ended and another begun. */
  readonly isRestarting?: true;
  /** It is a check that wants that, so the restart counts as a failure. */
  readonly isUnhealthy?: true;
  /** Parts of its set-up, such as downloads, that later runs do not repeat. */
  readonly doneSteps?: readonly string[];
  /** The variables that devices gave the last run, for commands that join it. */
  readonly deviceEnv?: Dictionary<string>;
  /** In the order of the task's templates, as far as any has been rendered. */
  readonly templates?: readonly TemplateRecord[];
  /** A run that may be going on. */
  readonly run?: RunRef;
  /** A run whose outcome is in `state`, and which its driver has yet to forget. */
  readonly spentRun?: RunRef;
}

/** It holds digests, and never text. An empty one matches none. */
export interface TemplateRecord {
  /** What the file holds. Empty before it is first written, and while it is being replaced. */
  readonly text: string;
  /** All that went into that. */
  readonly inputs: string;
  /** The text that the task was started with, or last told of. */
  readonly told: string;
  /** Of `text`, as a roll counts them. */
  readonly version: number;
  /** The change that a rolling template waits to write. */
  readonly next?: Pick<TemplateRecord, "text" | "inputs" | "version">;
  /** It may write that now. */
  readonly hasTurn?: true;
}

export interface RunRef {
  readonly id: string;
  /** Unknown until the driver has started it. */
  readonly handle?: RunHandle;
  readonly address?: RunAddress;
}

/** Who logs in to Consul: a task, or one of an allocation's services. */
export interface ConsulHolder {
  /** Empty for a service of the group. */
  readonly task: string;
  /** Of its identity. */
  readonly name: string;
  /** Filled in. Empty for a task. */
  readonly service: string;
}

/** A token that has yet to be logged out. */
export interface ConsulLogin {
  readonly holder: ConsulHolder;
  readonly token: string;
  /** By this node's clock. Absent if it never expires. One that Consul has lost has expired. */
  readonly life?: { readonly renewAt: UnixNanos; readonly endsAt: UnixNanos };
}

/** A service that this node may have registered with Consul, and has not taken out again. */
export interface ConsulEntry {
  readonly allocationId: string;
  /** Empty for none. */
  readonly namespace: string;
  /** Absent if it is registered with the agent's token. */
  readonly holder?: ConsulHolder;
  /** The IDs of the checks that it may have been given. */
  readonly checks?: readonly string[];
  /** Of what Consul was last known to have. Absent while that is in doubt. */
  readonly digest?: string;
}

/** A CSI volume that may be mounted for an allocation. */
export interface MountRecord {
  readonly allocationId: string;
  readonly volumeId: string;
  readonly pluginId: string;
  readonly externalId: string;
  /** On the host. The next two are relative to it. */
  readonly folder: string;
  /** Empty if the plugin does not stage. */
  readonly staging: string;
  readonly target: string;
  /** How the target was once it had been published. Absent before that, and once its unmounting has begun. */
  readonly mark?: string;
}

export interface HostVolumeRecord {
  readonly id: string;
  readonly path: string;
}

/** A task's token for Vault, which may still be valid. */
export interface VaultToken {
  readonly task: string;
  readonly token: string;
  /** Empty for the agent's. */
  readonly namespace: string;
  /** Whether this node logged in for it, and so must revoke it. Servers revoke those that they made. */
  readonly isOwn: boolean;
  /** By this node's clock. Absent if it never expires. */
  readonly term?: Term;
  /** Whether the task was started with it, or has been told of it. */
  readonly isTold: boolean;
}
