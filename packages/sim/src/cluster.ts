// The production servers and clients of a whole cluster, in one thread, on a simulated clock, network
// and disks. A seed replays it exactly.
import type { OperationName, ResultOf } from "@drover/api";
import {
  type Dictionary,
  DroverError,
  parseDuration,
  present,
  type Random,
  seededRandom,
  toMillis,
} from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import type { MachineSettings, ScriptedRun } from "@drover/client/testing";
import type { Tables } from "@drover/fsm";
import { type Allocation, DEFAULT_NAMESPACE, jobKey, type WrittenJob } from "@drover/model";
import { SimulatedNetwork } from "@drover/rpc/testing";
import { ClientMachine } from "./client-machine.js";
import { ServerMachine } from "./server-machine.js";
import type { Stage } from "./stage.js";

export interface ClusterShape {
  readonly seed?: number;
  readonly servers?: number;
  readonly clients?: number;
  /** Of each client. */
  readonly machine?: MachineSettings;
}

export interface Asking {
  readonly params?: Dictionary<string>;
  readonly body?: unknown;
  /** By default, any server that is up. */
  readonly at?: ServerMachine;
}

export class SimulatedCluster implements Stage {
  readonly clock = new SimulatedClock();
  readonly random: Random;
  readonly network: SimulatedNetwork;
  readonly faults: unknown[] = [];
  readonly servers: readonly ServerMachine[];
  readonly clients: ClientMachine[] = [];

  /** Resolves once there is a leader and every client is ready. */
  static async start({ clients = 2, machine, ...shape }: ClusterShape = {}): Promise<SimulatedCluster> {
    const cluster = new SimulatedCluster(shape);
    for (let i = 0; i < clients; i++) cluster.addClient(machine);
    await cluster.until("the cluster to form", () => cluster.tables.nodes.size === clients);
    return cluster;
  }

  private constructor({ seed = 1, servers = 3 }: ClusterShape) {
    this.random = seededRandom(seed);
    this.network = new SimulatedNetwork(this.clock, this.random);
    const names = Array.from({ length: servers }, (_, i) => `server${i}`);
    this.servers = names.map((name) => new ServerMachine(this, name, names));
    for (const server of this.servers) server.start();
  }

  get leader(): ServerMachine {
    const leaders = this.servers.filter(({ leads }) => leads);
    return present(leaders.sort((a, b) => b.state.index - a.state.index)[0], "there is a leader");
  }

  /** The leader's. */
  get tables(): Tables {
    return this.leader.state.tables;
  }

  /** The tasks that run right now, on any machine. */
  get tasks(): ScriptedRun[] {
    return this.clients.flatMap(({ driver }) => driver.running);
  }

  addClient(settings: MachineSettings = {}): ClientMachine {
    const servers = this.servers.map(({ name }) => name);
    const client = new ClientMachine(this, `client${this.clients.length}`, servers, settings);
    this.clients.push(client);
    client.start();
    return client;
  }

  /** Oldest first. */
  allocations(JobID: string): Allocation[] {
    const key = jobKey({ Namespace: DEFAULT_NAMESPACE, JobID });
    return this.tables.allocations.by("job", key).sort((a, b) => a.CreateIndex - b.CreateIndex);
  }

  statuses(jobId: string): string[] {
    return this.allocations(jobId).map(({ ClientStatus }) => ClientStatus);
  }

  /** Sends a request, and lets no time pass. */
  async send<N extends OperationName>(name: N, { params = {}, body, at }: Asking = {}): Promise<ResultOf<N>> {
    const { gateway } =
      at ??
      present(
        this.servers.find(({ isUp }) => isUp),
        "a server is up",
      );
    const request = { name, params, body: Buffer.from(JSON.stringify(body) ?? "") };
    const { Json, NotFound } = await gateway.answer(request, new AbortController().signal);
    if (NotFound !== "") throw new DroverError("not-found", NotFound);
    return JSON.parse(Json) as ResultOf<N>;
  }

  /** Sends a request, and passes time until it is answered. */
  ask<N extends OperationName>(name: N, asking?: Asking): Promise<ResultOf<N>> {
    return this.clock.run(this.send(name, asking));
  }

  register(job: WrittenJob): Promise<ResultOf<"jobs.register">> {
    return this.ask("jobs.register", { body: { Job: job } });
  }

  advance(time: string): Promise<void> {
    return this.clock.advance(millisIn(time));
  }

  /** Passes time until there is a leader and `holds`. */
  async until(what: string, holds: () => boolean, limit = "1m"): Promise<void> {
    const isSo = (): boolean => this.servers.some(({ leads }) => leads) && holds();
    if (!(await this.clock.advanceUntil(isSo, millisIn(limit))))
      throw new Error(`Waited ${limit} in vain for ${what}.`);
  }
}

function millisIn(time: string): number {
  return toMillis(present(parseDuration(time), "a test's durations are well formed"));
}
