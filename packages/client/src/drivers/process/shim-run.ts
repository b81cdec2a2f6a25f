// A run under a shim, whether this agent started it or an earlier one did.
import type { ChildProcess } from "node:child_process";
import { type Cancel, type Clock, DroverError, type Duration, toMillis } from "@drover/base";
import { ChangeFlag, watchPath } from "../../files/changes.js";
import { type SessionCensus, usageOfProcesses } from "../../host/process-usage.js";
import { isRunning, killIfPermitted, sendSignal, signalIn } from "../../host/processes.js";
import { TaskCgroup } from "../../host/task-cgroup.js";
import type { Command, Execution, Run, RunExit, RunHandle, RunUsage } from "../driver.js";
import type { Installation } from "./entry.js";
import { execute } from "./execution.js";
import { RUN_FORMAT, type RunFolder, type RunRecord } from "./run-folder.js";
import type { RunProcesses, Runtime } from "./runtime.js";

const SIGKILL = 9;
const LAUNCH_POLL_MS = 5;

export interface ShimRunParts {
  readonly clock: Clock;
  readonly census: SessionCensus;
  readonly runtime: Runtime;
  readonly install: () => Promise<Installation>;
  readonly folder: RunFolder;
  readonly record: RunRecord;
  /** If not, the record's pids and cgroup may be anybody's. */
  readonly sameBoot: boolean;
  /** The shim, if this process is its parent. */
  readonly child?: ChildProcess;
}

export class ShimRun implements Run {
  /** The run's ID is enough to find its folder. */
  readonly handle: RunHandle = { version: RUN_FORMAT, state: new Uint8Array() };
  readonly #parts: ShimRunParts;
  readonly #cgroup: TaskCgroup;
  readonly #ended = new AbortController();
  #cleared: Promise<void> | undefined;
  #wasForced = false;
  #commands = 0;

  constructor(parts: ShimRunParts) {
    const { clock, record, sameBoot } = parts;
    this.#parts = parts;
    this.#cgroup = new TaskCgroup(
      clock,
      sameBoot ? { unified: record.cgroup || undefined, ...record.v1Cgroups } : {},
    );
  }

  async wait(signal: AbortSignal): Promise<RunExit> {
    await this.#until(() => false, signal);
    await this.#clear();
    const { clock, folder, child } = this.#parts;
    // The shim also exits with the task's status, in case the disk is full.
    const { status, at } = folder.exit() ?? { status: child?.exitCode ?? undefined, at: clock.now() };
    if (status === undefined) {
      return { exitCode: -1, signal: 0, at, error: "the task's shim was killed, so the task was too" };
    }
    const exit = { exitCode: status, signal: signalIn(status), at };
    // The kernel may have killed only a child, long ago, and the task lived on.
    return exit.signal === SIGKILL && folder.wasOutOfMemory() ? { isOutOfMemory: true, ...exit } : exit;
  }

  /** Resolves once the shim has started the task or never will, and tells which. */
  async started(signal: AbortSignal): Promise<boolean> {
    const { folder } = this.#parts;
    await this.#until(() => folder.hasStarted(), signal);
    return folder.hasStarted();
  }

  async signal(name: string): Promise<void> {
    const pid = (await this.#launched())?.task;
    if (pid === undefined) return;
    this.#wasForced ||= name.toUpperCase() === "SIGKILL";
    sendSignal(pid, name);
  }

  async stop(how: { killSignal: string | undefined; timeout: Duration }, signal: AbortSignal): Promise<void> {
    const cancel = this.#parts.clock.after(toMillis(how.timeout), () => this.#force());
    // If the signal cannot be sent, the timeout still ends the task.
    await this.signal(how.killSignal ?? "SIGINT").catch(() => {});
    await this.wait(signal).finally(cancel);
  }

  async usage(): Promise<RunUsage | undefined> {
    const leader = this.#leader();
    if (leader === undefined) return undefined;
    return (
      (await this.#cgroup.usage()) ?? usageOfProcesses(leader, this.#cgroup.members(), this.#parts.census)
    );
  }

  async exec(command: Command, signal: AbortSignal): Promise<Execution> {
    if (command.argv.length === 0) throw new DroverError("invalid", "There is no command to run.");
    const { clock, runtime, install } = this.#parts;
    const installation = await install();
    const invocation = await runtime.command(command, await this.#running(), installation.tools);
    // That took time, in which its pids may have passed to others.
    await this.#running();
    signal.throwIfAborted();
    const name = `command-${clock.now()}-${this.#commands++}`;
    const { hasTerminal } = command;
    const taskEnded = this.#ended.signal;
    return execute(
      { ...installation, clock, invocation, hasTerminal, cgroup: this.#cgroup, name, taskEnded },
      signal,
    );
  }

  async moveTo(cores: readonly number[]): Promise<void> {
    if (this.#leader() !== undefined) this.#cgroup.moveTo(cores);
  }

  async destroy(): Promise<void> {
    await this.#clear();
    await this.#parts.folder.remove();
  }

  /** Waits until `holds`, or until the shim is done. */
  async #until(holds: () => boolean, signal: AbortSignal): Promise<void> {
    const changed = new ChangeFlag();
    const unwatch = this.#watch(changed.raise);
    try {
      while (!holds() && this.#shimRuns()) await changed.wait(signal);
    } finally {
      unwatch();
    }
  }

  #watch(onChange: () => void): Cancel {
    const { clock, folder, child } = this.#parts;
    if (!child) return watchPath(clock, folder.path, onChange);
    child.on("exit", onChange).ref();
    return () => {
      if (child.off("exit", onChange).listenerCount("exit") === 0) child.unref();
    };
  }

  #shimRuns(): boolean {
    const { folder, record, sameBoot, child } = this.#parts;
    if (child) return child.exitCode === null && child.signalCode === null;
    return sameBoot && folder.exit() === undefined && isRunning(record.shim);
  }

  /** The process that the shim started, while it runs. */
  #leader(): number | undefined {
    const { folder, sameBoot } = this.#parts;
    const leader = sameBoot ? folder.task(this.#shimRuns()) : undefined;
    return leader && isRunning(leader) ? leader.pid : undefined;
  }

  /** A sandbox takes a moment to start its task. Undefined once the run has ended. */
  async #launched(): Promise<RunProcesses | undefined> {
    const { clock, runtime } = this.#parts;
    for (let leader = this.#leader(); leader !== undefined; leader = this.#leader()) {
      const processes = runtime.processes(leader, this.#cgroup);
      if (processes) return processes;
      await new Promise<void>((resolve) => void clock.after(LAUNCH_POLL_MS, resolve));
    }
    return undefined;
  }

  async #running(): Promise<RunProcesses> {
    const processes = await this.#launched();
    if (!processes) throw new DroverError("conflict", "The task is no longer running.");
    return processes;
  }

  #force(): void {
    const leader = this.#leader();
    if (leader === undefined) return;
    this.#wasForced = true;
    // If it has become a user that the agent may not signal, its cgroup can still be killed.
    if (!killIfPermitted(leader)) void this.#clear();
  }

  /** Ends what the shim could not. Only once, since the task's next run gets a cgroup of the same name. */
  #clear(): Promise<void> {
    if (this.#cleared) return this.#cleared;
    if (!this.#wasForced && this.#cgroup.hasKilledForMemory()) this.#parts.folder.noteOutOfMemory();
    this.#cleared = this.#cgroup.remove();
    this.#ended.abort();
    this.#force();
    return this.#cleared;
  }
}
