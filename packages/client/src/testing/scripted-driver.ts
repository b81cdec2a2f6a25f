// A driver whose tasks are timers. Like real ones, they belong to the machine and outlive the agent.
import { constants } from "node:os";
import { PassThrough } from "node:stream";
import { type Clock, type Duration, lookUp, sleep, toMillis } from "@drover/base";
import type {
  Command,
  Driver,
  DriverFingerprint,
  Execution,
  Run,
  RunAddress,
  RunExit,
  RunHandle,
  RunQuery,
  RunSpec,
  RunUsage,
} from "../drivers/driver.js";
import { LOG_FOLDER, logFileName } from "../files/layout.js";
import { Latch } from "../latch.js";
import type { MemoryDisk } from "./memory-disk.js";

/** By default a task starts at once, runs until it is stopped, and then ends at once. */
export interface Behaviour {
  /** How long `start` takes to return. The task runs from the beginning of that time. */
  readonly startMs?: number;
  readonly exitAfterMs?: number;
  readonly exitCode?: number;
  /** How long it takes to obey its kill signal. */
  readonly stopMs?: number;
  readonly address?: RunAddress;
  /** What the commands that are run in it do. Without this, each is `cat`. */
  readonly commands?: (argv: readonly string[]) => CommandBehaviour;
}

export interface CommandBehaviour {
  readonly takesMs?: number;
  readonly output?: string;
  readonly exitCode?: number;
}

/** Throwing makes the start fail. */
export type Script = (spec: RunSpec) => Behaviour;

export class ScriptedDriver implements Driver {
  /** So that ordinary jobs run on it. */
  readonly name = "raw_exec";
  readonly capabilities = { signals: true, fileIsolation: "none", remoteTasks: false } as const;
  /** Every run there has been, oldest first. */
  readonly runs: ScriptedRun[] = [];
  script: Script;
  health: DriverFingerprint = { health: "healthy", description: "Healthy", attributes: {} };
  readonly #clock: Clock;
  readonly #disk: MemoryDisk;

  constructor(clock: Clock, disk: MemoryDisk, script: Script = () => ({})) {
    this.#clock = clock;
    this.#disk = disk;
    this.script = script;
  }

  get running(): ScriptedRun[] {
    return this.runs.filter((run) => run.isRunning);
  }

  async fingerprint(): Promise<DriverFingerprint> {
    return this.health;
  }

  async start(spec: RunSpec, signal: AbortSignal): Promise<Run> {
    const behaviour = this.script(spec);
    const run = new ScriptedRun(this.#clock, this.#disk, spec, behaviour);
    this.runs.push(run);
    if (behaviour.startMs) await sleep(this.#clock, behaviour.startMs, signal);
    return run;
  }

  async recover({ runId }: RunQuery): Promise<Run | undefined> {
    return this.runs.findLast((run) => run.spec.runId === runId && !run.isForgotten);
  }
}

export class ScriptedRun implements Run {
  readonly handle: RunHandle = { version: 1, state: new Uint8Array() };
  readonly spec: RunSpec;
  readonly address: RunAddress | undefined;
  /** Every signal that it was sent. */
  readonly signals: string[] = [];
  readonly executions: ScriptedExecution[] = [];
  isForgotten = false;
  cores: readonly number[];
  readonly #clock: Clock;
  readonly #disk: MemoryDisk;
  readonly #stopMs: number;
  readonly #commands: Behaviour["commands"];
  readonly #ended = new Latch();
  #exit: RunExit | undefined;

  constructor(clock: Clock, disk: MemoryDisk, spec: RunSpec, behaviour: Behaviour) {
    const { exitAfterMs, exitCode = 0, stopMs = 0 } = behaviour;
    this.#clock = clock;
    this.#disk = disk;
    this.#stopMs = stopMs;
    this.#commands = behaviour.commands;
    this.spec = spec;
    this.address = behaviour.address;
    this.cores = spec.resources.cores;
    if (exitAfterMs !== undefined) this.#later(exitAfterMs, () => this.exit(exitCode));
  }

  get isRunning(): boolean {
    return !this.#ended.isSet;
  }

  /** Undefined while it runs. */
  get exitCode(): number | undefined {
    return this.#exit?.exitCode;
  }

  print(text: string): void {
    const { allocationId, taskName } = this.spec;
    this.#disk.folderOf(allocationId).append(`${LOG_FOLDER}/${logFileName(taskName, "stdout", 0)}`, text);
  }

  exit(exitCode: number, signal = 0): void {
    this.#exit ??= { exitCode, signal, at: this.#clock.now() };
    this.#ended.set();
  }

  /** Ends it and leaves no outcome, as a power cut does. */
  vanish(): void {
    this.isForgotten = true;
    this.exit(-1);
  }

  async wait(signal: AbortSignal): Promise<RunExit> {
    await this.#ended.wait(signal);
    return this.#exit as RunExit;
  }

  async signal(name: string): Promise<void> {
    if (this.isRunning) this.signals.push(name);
  }

  async stop(how: { killSignal: string | undefined; timeout: Duration }, signal: AbortSignal): Promise<void> {
    const { killSignal = "SIGINT", timeout } = how;
    const number =
      lookUp({ ...constants.signals }, this.#stopMs < toMillis(timeout) ? killSignal : "SIGKILL") ?? 0;
    await this.signal(killSignal);
    this.#later(Math.min(this.#stopMs, toMillis(timeout)), () => this.exit(128 + number, number));
    await this.wait(signal);
  }

  /** A mebibyte, and half a core. */
  async usage(): Promise<RunUsage | undefined> {
    return this.isRunning
      ? { rssBytes: 1 << 20, swapBytes: 0, userMs: this.#clock.monotonicMs() / 2, systemMs: 0 }
      : undefined;
  }

  async exec(command: Command, signal: AbortSignal): Promise<Execution> {
    const behaviour = this.#commands?.(command.argv);
    const execution = new ScriptedExecution(command, signal, behaviour?.exitCode);
    if (behaviour) {
      const stdout = (execution.stdout = new PassThrough());
      this.#clock.after(behaviour.takesMs ?? 0, () => stdout.end(behaviour.output));
    }
    this.executions.push(execution);
    return execution;
  }

  async moveTo(cores: readonly number[]): Promise<void> {
    this.cores = cores;
  }

  async destroy(): Promise<void> {
    this.isForgotten = true;
  }

  #later(delayMs: number, act: () => void): void {
    if (this.isRunning) this.#ended.signal.addEventListener("abort", this.#clock.after(delayMs, act));
  }
}

/** It is `cat`, unless it is given another output. */
export class ScriptedExecution implements Execution {
  readonly stdin = new PassThrough();
  stdout = this.stdin;
  readonly stderr = new PassThrough().end();
  readonly sizes: { rows: number; columns: number }[] = [];
  readonly command: Command;
  /** Aborts when it is killed. */
  readonly signal: AbortSignal;
  readonly #exitCode: number;

  constructor(command: Command, signal: AbortSignal, exitCode = 0) {
    this.#exitCode = exitCode;
    this.command = command;
    this.signal = signal;
  }

  async resize(size: { rows: number; columns: number }): Promise<void> {
    this.sizes.push(size);
  }

  async exitCode(): Promise<number> {
    return this.#exitCode;
  }
}
