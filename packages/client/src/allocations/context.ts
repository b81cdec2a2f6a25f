// What runners know of the things that hold them.
import type { OperationName, Request } from "@drover/api";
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
import type { Attachment } from "../networks/group-networks.js";
import type { ClientStore } from "../store/client-store.js";
import type { TaskRecord } from "../store/records.js";
import type { Happening } from "../tasks/events.js";
import type { SharedCores } from "./shared-cores.js";

export interface NodeContext {
  readonly world: World;
  readonly host: Host;
  readonly store: ClientStore;
  readonly region: string;
  readonly maxKillTimeout: Duration;
  readonly sharedCores: SharedCores;
  fingerprint(): Fingerprint;
  report(report: AllocationReport): void;
  readonly petition: (petition: Petition, signal: AbortSignal) => Promise<Ruling>;
  /** Has a server pass an operation to whichever node it is for. */
  askNode(request: Request<OperationName<"node">>, signal: AbortSignal): AsyncIterable<Uint8Array>;
}

/** The assignment, job and group change with an in-place update. */
export interface AllocationContext {
  readonly node: NodeContext;
  readonly folder: AllocationFolder;
  readonly assignment: Assignment;
  readonly job: Job;
  readonly group: TaskGroup;
  readonly tasks: readonly TaskContext[];
  /** Its own network, once that is set up. */
  network: Attachment | undefined;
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
