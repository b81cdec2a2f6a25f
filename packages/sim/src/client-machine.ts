import { type MetricsSource, present } from "@drover/base";
import { type Client, type ClientOptions, startClient } from "@drover/client";
import { type MachineSettings, MemoryMachine, type ScriptedDriver } from "@drover/client/testing";
import type { DrainSpec, HostVolume } from "@drover/model";
import type { Surroundings } from "@drover/raft/simulation";
import { ProcessClock } from "@drover/raft/testing";

/** A host whose tasks go on while one client process after another runs. */
export interface ClientSettings extends MachineSettings {
  readonly nodePool?: string;
  readonly featureLevel?: number | undefined;
  readonly templates?: ClientOptions["templates"];
  readonly hostVolumes?: readonly HostVolume[];
}

export class ClientMachine {
  readonly name: string;
  /** What has made its processes fail. */
  readonly faults: unknown[] = [];
  hasLostPower = false;
  readonly #surroundings: Surroundings;
  #options: ClientOptions;
  readonly #machine: MemoryMachine;
  #clock: ProcessClock | undefined;
  #client: Client | undefined;
  #skewMs = 0;

  constructor(
    surroundings: Surroundings,
    name: string,
    servers: readonly string[],
    settings: ClientSettings,
  ) {
    this.name = name;
    this.#surroundings = surroundings;
    const { nodePool, hostVolumes, templates, featureLevel } = settings;
    this.#options = { name, servers, nodePool, hostVolumes, templates, featureLevel };
    this.#machine = new MemoryMachine(surroundings.clock, settings);
  }

  get nodeId(): string {
    return present(this.#client, "the client has started").nodeId;
  }

  get metrics(): MetricsSource {
    return present(this.#client, "the client has started").metrics;
  }

  get disk(): MemoryMachine["disk"] {
    return this.#machine.disk;
  }

  get store(): MemoryMachine["store"] {
    return this.#machine.store;
  }

  get driver(): ScriptedDriver {
    return this.#machine.driver;
  }

  get storage(): MemoryMachine["storage"] {
    return this.#machine.storage;
  }

  get prober(): MemoryMachine["prober"] {
    return this.#machine.prober;
  }

  /** Does nothing if a process is running already. */
  start(): void {
    if (this.#clock) return;
    const { name } = this;
    const { random, network } = this.#surroundings;
    const clock = (this.#clock = new ProcessClock(this.#surroundings.clock));
    clock.skewMs = this.#skewMs;
    const world = { clock, random, log: this.#surroundings.loggerFor(name), network: network.host(name) };
    void startClient(world, this.#machine.host(), this.#options)
      .then((client) => (this.#client = client).ended)
      .catch((error: unknown) => this.faults.push(error));
  }

  /** Its next process is of a build that supports this level. */
  install(featureLevel: number): void {
    this.#options = { ...this.#options, featureLevel };
  }

  /** Sets the agent's wall clock this far ahead of the true time. */
  skew(byMs: number): void {
    this.#skewMs = byMs;
    if (this.#clock) this.#clock.skewMs = byMs;
  }

  /** As before it stops, under `drain_on_shutdown`. */
  drain(spec: DrainSpec): Promise<void> {
    return present(this.#client, "the client has started").drain(spec);
  }

  /** Kills the agent, and not its tasks. */
  crash(): void {
    this.#clock?.kill();
    this.#clock = undefined;
    this.#machine.crash();
    this.#surroundings.network.crash(this.name);
  }

  /** Also loses its tasks, and what it had not synced. */
  cutPower(): void {
    this.crash();
    this.#machine.cutPower();
    this.hasLostPower = true;
  }
}
