import { type Clock, hasCode, type Logger, messageOf, present, type Random, type World } from "@drover/base";
import type { SimulatedNetwork } from "@drover/rpc/testing";
import type { Raft, RaftOptions, RaftStatus, StateMachine } from "../contract.js";
import { PATHS } from "../storage/disk.js";
import {
  Lane,
  NO_SPACE,
  ProcessClock,
  SimulatedDisk,
  startSimulatedRaft,
  type Tuning,
} from "../testing/index.js";
import type { Auditor } from "./auditor.js";
import type { Referee } from "./referee.js";

/** What the hosts of one simulation share. */
export interface Surroundings {
  readonly clock: Clock;
  readonly random: Random;
  readonly network: SimulatedNetwork;
  readonly referee: Referee;
  readonly auditor: Auditor;
  readonly tuning: Partial<Tuning>;
  loggerFor(name: string): Logger;
  onMoment(host: RaftHost, moment: Moment): void;
}

/** When a fault does the most harm. */
export type Moment = "voted" | "elected" | "wrote";

/** What a new process's main thread is given. */
export interface MainThread<Result> {
  readonly world: World & { readonly clock: ProcessClock };
  startRaft(this: void, machine: StateMachine<Result>): Promise<Raft<Result>>;
}

interface Process<Result> {
  readonly clock: ProcessClock;
  /** Follows `clock`, but can be paused alone. */
  readonly mainClock: ProcessClock;
  readonly toMachine: Lane;
  raft?: Raft<Result>;
}

/** A machine with a disk, on which one process after another runs Raft. */
export abstract class RaftHost<Result = unknown> {
  /** A change takes effect at the next start. */
  options: RaftOptions;
  disk: SimulatedDisk;
  /** What has made its processes fail. */
  readonly faults: unknown[] = [];
  /** How many processes it has started. */
  starts = 0;
  /** How fast the clock of its next process runs. */
  clockRate = 1;
  /** While set, it is no fault to find damage on its disk. */
  mayBeDamaged = false;
  readonly #surroundings: Surroundings;
  #process: Process<Result> | undefined;

  constructor(surroundings: Surroundings, options: RaftOptions) {
    this.#surroundings = surroundings;
    this.options = options;
    this.disk = new SimulatedDisk(surroundings.clock, surroundings.random);
  }

  get name(): string {
    return this.options.self.name;
  }

  /** Whether it has finished starting, and has not ended. */
  get up(): boolean {
    return this.#process?.raft !== undefined;
  }

  get raft(): Raft<Result> {
    return present(this.#process?.raft, "the server is up");
  }

  get leads(): boolean {
    return this.#process?.raft?.status.leadingTerm !== undefined;
  }

  /** Does nothing if a process is running already. */
  start(): void {
    if (this.#process) return;
    this.starts++;
    this.disk.onChange = (path) => void this.#synced(path);
    const { random, network, tuning } = this.#surroundings;
    const clock = new ProcessClock(this.#surroundings.clock, this.clockRate);
    const world = { clock, random, log: this.#surroundings.loggerFor(this.name) };
    const [mainClock, toMachine] = [new ProcessClock(clock), new Lane(world)];
    const process: Process<Result> = (this.#process = { clock, mainClock, toMachine });
    const context = { world, network: network.host(this.name), disk: this.disk, tuning, toMachine };
    const startRaft: MainThread<Result>["startRaft"] = async (machine) => {
      const raft = await startSimulatedRaft(this.options, this.#audited(machine), context);
      process.raft = raft;
      raft.watch(() => this.#statusChanged(raft.status));
      // A lone voter leads already, and by the next change it may have promoted a learner.
      this.#statusChanged(raft.status);
      return raft;
    };
    void this.run({ world: { ...world, clock: mainClock }, startRaft })
      .catch((error: unknown) => {
        if (!this.#excuses(error)) this.faults.push(error);
      })
      .finally(() => {
        if (this.#process === process) this.exited();
      });
  }

  /** Asks its process, which must be up, to end. */
  abstract stop(): void;

  /** Ends its process at once. */
  kill(): void {
    this.#process?.clock.kill();
    this.#process = undefined;
    this.#surroundings.network.crash(this.name);
  }

  /** A power cut. */
  crash(): void {
    this.kill();
    this.disk.crash();
  }

  reboot(): void {
    this.crash();
    this.start();
  }

  /** Crashes, and loses its disk for good. */
  wipe(): void {
    this.crash();
    this.disk = new SimulatedDisk(this.#surroundings.clock, this.#surroundings.random);
  }

  /** Pauses the state machine's thread, and not Raft's. */
  pauseMachine(paused: boolean): void {
    this.#process?.toMachine.setPaused(paused);
    this.#process?.mainClock[paused ? "pause" : "resume"]();
  }

  /** As a suspended machine is. `thaw` and a healed network undo it. */
  freeze(): void {
    this.#process?.clock.pause();
    this.pauseMachine(true);
    this.disk.stall();
    this.#surroundings.network.isolate(this.name);
  }

  thaw(): void {
    this.#process?.clock.resume();
    this.disk.resume();
    this.pauseMachine(false);
  }

  /** The whole life of one process. */
  protected abstract run(main: MainThread<Result>): Promise<void>;

  /** Called when a process has ended by itself. */
  protected exited(): void {
    this.#process = undefined;
  }

  #audited(machine: StateMachine<Result>): StateMachine<Result> {
    return {
      get longestPauseMs() {
        return machine.longestPauseMs;
      },
      snapshot: () => machine.snapshot(),
      restore: (index, slices) => machine.restore(index, slices),
      apply: (index, command) => {
        if (this.up) void this.#surroundings.auditor.committed(index, command, this.raft.status);
        return machine.apply(index, command);
      },
    };
  }

  #statusChanged(status: RaftStatus): void {
    const { referee, auditor } = this.#surroundings;
    const isElected = status.role === "leader" && !referee.leaders.has(status.term);
    referee.statusChanged(status);
    if (!isElected) return;
    auditor.elected(this.name, status);
    this.#surroundings.onMoment(this, "elected");
  }

  async #synced(path: string): Promise<void> {
    if (path === PATHS.log) this.#surroundings.onMoment(this, "wrote");
    if (path === PATHS.state && (await this.#surroundings.auditor.stateSynced(this)))
      this.#surroundings.onMoment(this, "voted");
  }

  #excuses(error: unknown): boolean {
    return messageOf(error).includes(NO_SPACE) || (this.mayBeDamaged && hasCode(error, "unreadable"));
  }
}
