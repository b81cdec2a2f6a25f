// What runners know of the things that hold them.
import type { Duration, World } from "@drover/base";
import type {
  AllocationReport,
  Assignment,
  Fingerprint,
  Job,
  Petition,
  Ruling,
  Task,
  TaskGroup,
} from "@drover/model";
import type { Driver } from "../drivers/driver.js";
import type { AllocationFolder } from "../files/folder.js";
import type { Host } from "../host/host.js";
import type { ClientStore } from "../store/client-store.js";
import type { TaskRecord } from "../store/records.js";
import type { Happening } from "../tasks/events.js";

export interface NodeContext {
  readonly world: World;
  readonly host: Host;
  readonly store: ClientStore;
  readonly region: string;
  readonly maxKillTimeout: Duration;
  fingerprint(): Fingerprint;
  report(report: AllocationReport): void;
  readonly petition: (petition: Petition, signal: AbortSignal) => Promise<Ruling>;
}

/** The assignment, job and group change with an in-place update. */
export interface AllocationContext {
  readonly node: NodeContext;
  readonly folder: AllocationFolder;
  readonly assignment: Assignment;
  readonly job: Job;
  readonly group: TaskGroup;
}

export interface TaskContext {
  readonly allocation: AllocationContext;
  readonly task: Task;
  readonly record: TaskRecord;
  /** Throws if the node has none of that name. */
  readonly driver: Driver;
  note(happening: Happening): void;
  /** Adds to the record's `doneSteps`. */
  markDone(step: string): void;
}
