// What runners know of the things that hold them.
import type { Ward } from "@drover/acl";
import type { Credentials, OperationName, Request } from "@drover/api";
import type { Dictionary, Duration, Scope, World } from "@drover/base";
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
import type { ClaimReply, ClaimRequest, DerivationRequest, TokenReply, TokenRequest } from "@drover/rpc";
import type { AllocationConsul } from "../consul/allocation-consul.js";
import type { NodeConsul } from "../consul/node-consul.js";
import type { Command, Driver, Execution } from "../drivers/driver.js";
import type { AllocationFolder } from "../files/folder.js";
import type { Host } from "../host/host.js";
import type { Tokens } from "../identity/tokens.js";
import type { Latch } from "../latch.js";
import type { Attachment } from "../networks/group-networks.js";
import type { AllocationServices } from "../services/allocation-services.js";
import type { Line } from "../session/session.js";
import type { NodeStorage } from "../storage/node-storage.js";
import type { ClientStore } from "../store/client-store.js";
import type { TaskRecord, TemplateRecord } from "../store/records.js";
import type { Happening } from "../tasks/events.js";
import type { TaskTemplates } from "../templates/task-templates.js";
import type { Templating } from "../templates/templating.js";
import type { NodeVault } from "../vault/node-vault.js";
import type { TaskVault } from "../vault/task-vault.js";
import type { SharedCores } from "./shared-cores.js";

export interface NodeContext {
  readonly world: World;
  readonly host: Host;
  readonly store: ClientStore;
  readonly region: string;
  readonly maxKillTimeout: Duration;
  readonly sharedCores: SharedCores;
  /** Each is undefined if the host's is. */
  readonly consul: NodeConsul | undefined;
  readonly vault: NodeVault | undefined;
  readonly storage: NodeStorage;
  fingerprint(): Fingerprint;
  report(report: AllocationReport): void;
  awaitReceipt(allocationId: string, patienceMs: number, signal: AbortSignal): Promise<void>;
  readonly petition: (petition: Petition, signal: AbortSignal) => Promise<Ruling>;
  sign(request: TokenRequest, signal: AbortSignal): Promise<TokenReply>;
  derive(request: DerivationRequest, signal: AbortSignal): Promise<TokenReply>;
  readonly claim: (request: ClaimRequest, signal: AbortSignal) => Promise<ClaimReply>;
  /** Has a server pass an operation to whichever node it is for. */
  askNode(request: Request<OperationName<"node">>, signal: AbortSignal): AsyncIterable<Uint8Array>;
  /** Waits for a session. Undefined if there will be none again. */
  line(signal: AbortSignal): Promise<Line | undefined>;
  /** They hold the node's secret, so they are for the servers alone. */
  credentialsFor(ward: Ward): Credentials;
  /** Loads it the first time. */
  templating(): Promise<Templating>;
}

/** The assignment, job and group change with an in-place update. */
export interface AllocationContext {
  readonly node: NodeContext;
  readonly folder: AllocationFolder;
  readonly assignment: Assignment;
  readonly job: Job;
  readonly group: TaskGroup;
  readonly tasks: readonly TaskContext[];
  readonly tokens: Tokens;
  readonly consul: AllocationConsul;
  /** Undefined if it has never had any. */
  readonly services: AllocationServices | undefined;
  /** Set before the group's shutdown delay, which the tasks are stopped after. */
  readonly stopping: Latch;
  /** In which its tasks are run, once it has been set up. */
  readonly scope: Scope | undefined;
  /** Its own network, once that is set up. */
  network: Attachment | undefined;
}

export interface TaskContext {
  readonly allocation: AllocationContext;
  readonly task: Task;
  readonly record: TaskRecord;
  /** Throws if the node has none of that name. */
  readonly driver: Driver;
  /** Undefined unless the task has a `vault` block. */
  readonly vault: TaskVault | undefined;
  /** For a task that stands for a Connect service, once it has been set up, if Consul asks for one. */
  meshToken: string | undefined;
  /** Set when the allocation is set up, if the task has any. */
  templates: TaskTemplates | undefined;
  /** The variables of its `secret` blocks, once they have been read. */
  secrets: Dictionary<string> | undefined;
  note(happening: Happening): void;
  /** Ends the task for good. */
  stop(cause?: Happening): void;
  exec(command: Omit<Command, "spec">, signal: AbortSignal): Promise<Execution>;
  /** Only while it runs. Has its run ended and another begun. A failure counts against the restart policy. */
  restart(cause: Happening, how?: { isFailure?: boolean }): void;
  /** Adds to the record's `doneSteps`. */
  markDone(step: string): void;
  /** Replaces the record's `templates`. */
  keepTemplates(templates: readonly TemplateRecord[]): void;
}
