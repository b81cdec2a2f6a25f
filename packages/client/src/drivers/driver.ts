// What every driver offers. A task outlives the agent, so nothing here ends one unless asked to:
// an aborted signal only stops the waiting.
import type { Readable, Writable } from "node:stream";
import { type Dictionary, DroverError, type Duration, type UnixNanos } from "@drover/base";
import type { AllocatedPort, DNS, RemoteIdentity } from "@drover/model";
import type { TaskPaths } from "../files/layout.js";

export interface Launcher {
  /**
   * Trying again cannot cure an "invalid" error. `TaskConfigError` is one. That and "conflict" promise that
   * nothing has started or will; after any other error, a remote task may have. A local one may only after
   * "outcome-unknown", and `recover` then tells.
   */
  start(spec: RunSpec, signal: AbortSignal): Promise<Run>;
  /**
   * Finds a run again, even one that has ended. Undefined means that the run left no outcome and is certainly
   * not running. A driver that cannot tell must throw.
   */
  recover(query: RunQuery, signal: AbortSignal): Promise<Run | undefined>;
}

export interface Driver extends Launcher {
  readonly name: string;
  readonly capabilities: DriverCapabilities;
  fingerprint(): Promise<DriverFingerprint>;
  /** Fetches what `start` will need, such as an image, while the task's predecessor still runs. It must end in bounded time. */
  prefetch?(spec: RunSpec, signal: AbortSignal): Promise<void>;
  /** Housekeeping, for as long as the client runs. A run that the client does not know is a stray. */
  tend?(isKnown: (runId: string) => boolean, signal: AbortSignal): Promise<void>;
}

export interface DriverCapabilities {
  readonly signals: boolean;
  /**
   * With "none", a task sees its folders at their paths on the host. Otherwise they are `PATHS_INSIDE`.
   * It inherits the agent's environment unless it has an "image".
   */
  readonly fileIsolation: "none" | "chroot" | "image";
  /** It heeds a run's `mounts`. */
  readonly mounts?: boolean;
  /** It heeds a run's `network.namespace`. */
  readonly groupNetworks?: boolean;
  /**
   * Its tasks run in another system. Starting the same `runId` twice, from any nodes, makes one task, and any node
   * of the same realm can recover a run, with its handle or without. It may be watched more than once on a node.
   */
  readonly remoteTasks: boolean;
}

/** As a remote task's kill signal: stop watching, for good, and leave it running. Its exit is then 0. */
export const DETACH = "DETACH";

export interface RunQuery {
  readonly runId: string;
  /** There is none if an agent died during `start`. */
  readonly handle: RunHandle | undefined;
  /** There is none if the run is wanted only to be stopped. */
  readonly watcher?: RunWatcher;
}

/** The task that a run belongs to, and where its logs go. */
export type RunWatcher = Pick<RunSpec, "allocationId" | "taskName" | "paths" | "logs">;

export interface DriverFingerprint {
  readonly health: "healthy" | "unhealthy" | "undetected";
  readonly description: string;
  readonly attributes: Dictionary<string>;
}

/** One run of a task: each restart is a new one. */
export interface RunSpec {
  /** Unique, and stored before `start` is called. */
  readonly runId: string;
  readonly allocationId: string;
  readonly taskName: string;
  /** The task's `config` block, interpolated. */
  readonly config: Dictionary<unknown>;
  /** What the job and the client set. */
  readonly env: Dictionary<string>;
  /** What the task inherits from the agent, below all else. */
  readonly hostEnv: Dictionary<string>;
  /** Empty for the driver's default. */
  readonly user: string;
  readonly paths: TaskPaths;
  /** Undefined discards the output. */
  readonly logs: LogLimits | undefined;
  readonly origin: RunOrigin;
  readonly resources: RunResources;
  readonly network: RunNetwork;
  /** Volumes, besides the task's own folders. */
  readonly mounts: readonly Mount[];
  /** Tells the user of progress, as a task event. Each call costs the servers a log entry. */
  readonly tell: (message: string, details?: Dictionary<string>) => void;
}

export interface RunOrigin {
  readonly namespace: string;
  readonly jobId: string;
  readonly jobName: string;
  readonly parentJobId: string;
  readonly groupName: string;
  readonly nodeId: string;
  readonly nodeName: string;
}

export interface RunResources {
  readonly cpuMhz: number;
  /** What all the node's cores come to. */
  readonly nodeCpuMhz: number;
  /** Where it may run: its own cores, or those that no task has to itself. Empty for any. */
  readonly cores: readonly number[];
  /** What is set aside for it. */
  readonly memoryMiB: number;
  /** Where it is killed: `memoryMiB` or more, and Infinity for no limit. */
  readonly memoryLimitMiB: number;
}

export interface RunNetwork {
  /** The group's ports, and those with a `Task`, which are this task's own. */
  readonly ports: readonly AllocatedPort[];
  /** The group's own network, with its ports already mapped. Undefined for the host's. */
  readonly namespace: NetworkNamespace | undefined;
  /** Undefined leaves name resolution as the driver has it. */
  readonly dns: DNS | undefined;
}

export interface NetworkNamespace {
  /** A file to give to `setns`. */
  readonly path: string;
  readonly address: string;
  /** Empty for the driver's default. */
  readonly hostname: string;
}

export interface Mount {
  readonly hostPath: string;
  /** Absolute, as the task sees it. */
  readonly taskPath: string;
  readonly isReadOnly: boolean;
  readonly propagation: "private" | "host-to-task" | "bidirectional";
  /** "z", "Z" or empty. */
  readonly selinuxLabel: string;
}

export interface LogLimits {
  readonly maxFiles: number;
  readonly maxFileBytes: number;
}

/** What a driver needs to find a run again. Only that driver reads `state`. */
export interface RunHandle {
  readonly version: number;
  readonly state: Uint8Array;
}

export interface Run {
  readonly handle: RunHandle;
  /** What names a remote task in its own system, for users to read. */
  readonly attributes?: Dictionary<string>;
  /** Undefined if the driver gives its tasks no network. */
  readonly address?: RunAddress | undefined;
  /** Set by the client, and never by a driver. */
  readonly remote?: RemoteIdentity;
  /** Resolves once every process of the run has gone and its logs are whole. */
  wait(signal: AbortSignal): Promise<RunExit>;
  /** Takes a name such as `SIGHUP`. Does nothing to a run that has ended. */
  signal(name: string): Promise<void>;
  /** Asks the run to end, forces it after the timeout, and resolves when it has. */
  stop(how: { killSignal: string | undefined; timeout: Duration }, signal: AbortSignal): Promise<void>;
  /** Undefined if it has ended, or cannot be measured. */
  usage(): Promise<RunUsage | undefined>;
  /** Runs a command as and where the task runs. Aborting the signal kills it, and so does the task's end. */
  exec?(command: Command, signal: AbortSignal): Promise<Execution>;
  /** Follows a change in `resources.cores`. Does nothing to a run that has ended. */
  moveTo?(cores: readonly number[]): Promise<void>;
  /** Forgets a run that has ended, and its outcome. Safe to repeat. It never stops a remote task. */
  destroy(): Promise<void>;
}

/** Where a run is on its driver's network, for its services. */
export interface RunAddress {
  /** Empty if it shares the network of its group or of the host. */
  readonly ip: string;
  /** Whether services have it unless they say otherwise. */
  readonly isAdvertised: boolean;
  /** By label, where they are not what the group's ports are mapped `to`. */
  readonly ports: Dictionary<number>;
}

export interface Command {
  readonly argv: readonly string[];
  readonly hasTerminal: boolean;
  /** What the task would be started with now, for drivers that do not keep it. */
  readonly spec: RunSpec;
}

export interface Execution {
  /** Writing to it once the command has gone is no error. */
  readonly stdin: Writable;
  /** Both end, and hold the command back while they are not read. With a terminal, all output is on `stdout`. */
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Does nothing without a terminal. */
  resize(size: { rows: number; columns: number }): Promise<void>;
  /** 128 + N after signal N. Call it once the output has ended. */
  exitCode(): Promise<number>;
}

export interface RunUsage {
  readonly rssBytes: number;
  readonly swapBytes: number;
  /** CPU time since it started. */
  readonly userMs: number;
  readonly systemMs: number;
  /** The rest are known only where a cgroup counts them. */
  readonly cacheBytes?: number;
  readonly totalBytes?: number;
  readonly peakBytes?: number;
  readonly throttledPeriods?: number;
  readonly throttledMs?: number;
}

export interface RunExit {
  readonly exitCode: number;
  /** The number of the signal that ended it, or 0. */
  readonly signal: number;
  readonly at: UnixNanos;
  /** The kernel killed it for passing its memory limit. */
  readonly isOutOfMemory?: boolean;
  /** Why the true outcome is not known. */
  readonly error?: string;
}

/** The task's `config` block is not what its driver takes. */
export class TaskConfigError extends DroverError {
  constructor(problem: string) {
    super("invalid", `invalid task config: ${problem}`);
  }
}
