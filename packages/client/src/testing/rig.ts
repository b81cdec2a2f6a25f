// One client and its scripted servers, on a simulated clock and network.
import { type Logger, present, seededRandom, silentLogger } from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import type { AllocationReport, Job, TaskState } from "@drover/model";
import { type JobParts, sampleJob } from "@drover/model/testing";
import { SimulatedNetwork } from "@drover/rpc/testing";
import { type Client, startClient } from "../client.js";
import type { ClientOptions } from "../options.js";
import type { ClientWorld } from "../session/session.js";
import { type MachineSettings, MemoryMachine } from "./memory-machine.js";
import type { ScriptedDriver } from "./scripted-driver.js";
import { ScriptedServers } from "./scripted-servers.js";

/** Long enough for a few messages to go back and forth. */
const SETTLE_MS = 20;

/** A job as the servers would hold it. */
export function storedJob(id: string, parts: JobParts = {}, Version = 0): Job {
  return { ...sampleJob(id, parts), CreateIndex: 1, Version };
}

export class Rig {
  readonly clock = new SimulatedClock();
  readonly machine: MemoryMachine;
  readonly driver: ScriptedDriver;
  readonly servers = new ScriptedServers();
  readonly network: SimulatedNetwork;
  log: Logger = silentLogger;
  readonly #random;
  #client: Client | undefined;

  constructor(seed: string | number = 0, machine: MachineSettings = {}) {
    this.machine = new MemoryMachine(this.clock, machine);
    this.driver = this.machine.driver;
    this.#random = seededRandom(seed);
    this.network = new SimulatedNetwork(this.clock, this.#random);
  }

  get client(): Client {
    return present(this.#client, "a client has been started");
  }

  /** That of a new process on the host "node". */
  world(): ClientWorld {
    return { clock: this.clock, random: this.#random, log: this.log, network: this.network.host("node") };
  }

  async listen(...names: string[]): Promise<void> {
    for (const name of names)
      await this.network.host(name).listen(`${name}:4647`, this.servers.endpoints(name));
  }

  /** Starts an agent. No time passes. */
  async boot(options: Partial<ClientOptions> = {}): Promise<void> {
    this.#client = await startClient(this.world(), this.machine.host(), { servers: ["s1"], ...options });
  }

  async start(options?: Partial<ClientOptions>): Promise<void> {
    await this.boot(options);
    await this.settle();
  }

  /** Kills the agent alone. */
  crash(): void {
    this.machine.crash();
    this.network.crash("node");
  }

  settle(): Promise<void> {
    return this.clock.advance(SETTLE_MS);
  }

  async place(...placement: Parameters<ScriptedServers["place"]>): Promise<void> {
    this.servers.place(...placement);
    await this.settle();
  }

  report(id: string): AllocationReport {
    return present(this.servers.reports.get(id), "the allocation has been reported");
  }

  state(id: string, task = "main"): TaskState {
    return present(this.report(id).TaskStates[task], "the task has been reported");
  }

  /** The types of a task's events. */
  story(id: string, task = "main"): string[] {
    return this.state(id, task).Events.map(({ Type }) => Type);
  }
}

/** With the server "s1" listening, and the client registered. */
export async function connectedRig(seed?: string | number): Promise<Rig> {
  const rig = new Rig(seed);
  await rig.listen("s1");
  await rig.start();
  return rig;
}
