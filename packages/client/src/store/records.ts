// What a client keeps across its own restarts. Every later release must be able to read these.
import type { Dictionary, UnixNanos } from "@drover/base";
import type { Assignment, TaskState } from "@drover/model";
import type { RunHandle } from "../drivers/driver.js";
import type { Attachment } from "../networks/group-networks.js";
import type { RestartHistory } from "../tasks/restart-policy.js";

export const STORE_FORMAT = 1;

export interface Identity {
  readonly nodeId: string;
  readonly secret: string;
}

export interface AllocationRecord {
  readonly assignment: Assignment;
  readonly tasks: Dictionary<TaskRecord>;
  readonly network?: Attachment;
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
  /** Parts of its set-up, such as downloads, that later runs do not repeat. */
  readonly doneSteps?: readonly string[];
  /** The variables that devices gave the last run, for commands that join it. */
  readonly deviceEnv?: Dictionary<string>;
  /** A run that may be going on. */
  readonly run?: RunRef;
  /** A run whose outcome is in `state`, and which its driver has yet to forget. */
  readonly spentRun?: RunRef;
}

export interface RunRef {
  readonly id: string;
  /** Unknown until the driver has started it. */
  readonly handle?: RunHandle;
}
