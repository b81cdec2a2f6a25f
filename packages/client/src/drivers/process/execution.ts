// Runs a command beside a task, under task-command.sh. What the command leaves running ends with it.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, type Readable, type Writable } from "node:stream";
import { type Clock, present, whenAborted } from "@drover/base";
import { removeCgroup } from "../../host/cgroups.js";
import { killIfPermitted } from "../../host/processes.js";
import type { TaskCgroup } from "../../host/task-cgroup.js";
import type { Execution } from "../driver.js";
import {
  type Installation,
  inOwnSession,
  type Invocation,
  listenTo,
  type Reports,
  type Spawned,
  spawnScript,
} from "./entry.js";
import { outputOf, requireTool } from "./programs.js";

const KILLED = 137;

export interface CommandLaunch extends Installation {
  readonly clock: Clock;
  readonly invocation: Invocation;
  readonly hasTerminal: boolean;
  readonly cgroup: TaskCgroup;
  /** Unique among the task's commands, those of earlier agents included. */
  readonly name: string;
  readonly taskEnded: AbortSignal;
}

export async function execute(launch: CommandLaunch, signal: AbortSignal): Promise<Execution> {
  const { clock, tools, cgroup, invocation } = launch;
  const { terminals } = invocation;
  // A cgroup of its own, inside the task's, finds all that it starts.
  const tracker = cgroup.tracker && join(cgroup.tracker, launch.name);
  const env = {
    SCRIPT: launch.hasTerminal
      ? quoteForShell([...(terminals?.launcher ?? []), requireTool(tools, "script")])
      : "",
    TERMINAL_ROOT: terminals?.root,
    LAUNCHER: quoteForShell(invocation.launcher),
    CGROUP: tracker,
  };
  const removeTracker = async (): Promise<void> => (tracker ? removeCgroup(clock, tracker) : undefined);
  if (tracker) mkdirSync(tracker);
  try {
    const entry = { ...launch, entrances: cgroup.entrances(tracker) };
    const parent = await spawnScript("task-command.sh", inOwnSession(entry), entry, {
      cwd: "/",
      stdio: ["pipe", "pipe", "pipe", "pipe"],
      env,
    });
    const execution = new CommandExecution(parent, tools.path, removeTracker);
    await execution.begin(launch.taskEnded, signal);
    return execution;
  } catch (error) {
    await removeTracker();
    throw error;
  }
}

class CommandExecution implements Execution {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly #parent: Spawned;
  readonly #reports: Reports;
  readonly #toolPath: string;
  readonly #removeTracker: () => Promise<void>;
  readonly #status: Promise<number>;
  #cleared: Promise<void> | undefined;
  #resized = Promise.resolve();

  constructor(parent: Spawned, toolPath: string, removeTracker: () => Promise<void>) {
    const { stdin, stdout, stderr } = parent.child;
    this.stdin = present(stdin, "it has pipes").on("error", () => {});
    this.stdout = kept(present(stdout, "it has pipes"));
    this.stderr = kept(present(stderr, "it has pipes"));
    this.#parent = parent;
    this.#reports = listenTo(parent.socket);
    this.#toolPath = toolPath;
    this.#removeTracker = removeTracker;
    this.#status = this.#reports.told("exited").then(async (status) => {
      this.stdin.destroy();
      await this.#clear();
      return Number(status ?? KILLED);
    });
  }

  async begin(taskEnded: AbortSignal, signal: AbortSignal): Promise<void> {
    const reports = this.#reports;
    const { child, socket } = this.#parent;
    // Its guard holds the socket open, and would hide that it had been killed.
    child.on("exit", () => socket.end());
    const pid = await reports.told("started");
    if (pid === undefined) {
      this.#abandon();
      throw new Error(`the command could not be launched: ${reports.complaint()}`);
    }
    if (socket.writable) socket.write(`${pid}\n`);
    const cancels = [
      whenAborted(taskEnded, () => void this.#clear()),
      whenAborted(signal, () => this.#abandon()),
    ];
    child.on("close", () => cancels.forEach((cancel) => cancel()));
    if (taskEnded.aborted) void this.#clear();
    if (signal.aborted) this.#abandon();
  }

  async resize({ rows, columns }: { rows: number; columns: number }): Promise<void> {
    const terminal = this.#reports.heard("terminal");
    if (terminal === undefined) return;
    const args = ["-F", terminal, "rows", String(rows), "cols", String(columns)];
    // In turn, so that the last size wins. Once the command has ended, the terminal's name may be another's.
    this.#resized = this.#resized.then(async () => {
      if (!this.#cleared) await outputOf("stty", args, { PATH: this.#toolPath });
    });
    await this.#resized;
  }

  exitCode(): Promise<number> {
    return this.#status;
  }

  /** Kills the command and all that it started. What they wrote is still there to be read. */
  #clear(): Promise<void> {
    const pid = Number(this.#reports.heard("started"));
    if (!this.#cleared && pid > 0) killIfPermitted(pid);
    this.#parent.socket.end();
    return (this.#cleared ??= this.#removeTracker());
  }

  /** Nobody may be left to read, and its parent would wait for ever. */
  #abandon(): void {
    void this.#clear();
    const { child, pid } = this.#parent;
    if (child.exitCode === null && child.signalCode === null) killIfPermitted(pid);
    for (const stream of child.stdio) stream?.destroy();
  }
}

/** Node discards the output of a child that has exited, if nothing reads it yet. The copy also ends after a kill. */
function kept(output: Readable): Readable {
  const copy = new PassThrough();
  output
    .on("error", () => {})
    .on("close", () => copy.end())
    .pipe(copy, { end: false });
  return copy;
}

function quoteForShell(words: readonly string[]): string {
  return words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
}
