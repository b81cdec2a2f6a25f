// The production servers and clients of a whole cluster, in one thread, on a simulated clock, network
// and disks. A seed replays it exactly.
import type { Answer, OperationName, ResultOf } from "@drover/api";
import {
  type Dictionary,
  DroverError,
  explain,
  FEATURE_LEVEL,
  hours,
  type LogLevel,
  minutes,
  parseDuration,
  present,
  seconds,
  toMillis,
  VERSION,
} from "@drover/base";
import { RemoteSystem, type ScriptedRun, StorageSystem } from "@drover/client/testing";
import type { ReplicatedState, Tables, Verdict } from "@drover/fsm";
import {
  type Allocation,
  Autopilot,
  complete,
  DEFAULT_NAMESPACE,
  jobKey,
  SchedulerConfig,
  type WrittenJob,
} from "@drover/model";
import type { RaftOptions, StateMachine } from "@drover/raft";
import { optionsFor, Stage, type StagePlan } from "@drover/raft/simulation";
import { NO_SPACE } from "@drover/raft/testing";
import { ClientMachine, type ClientSettings } from "./client-machine.js";
import type { Replicas } from "./replicas.js";
import { ServerMachine, type ServerSettings } from "./server-machine.js";

const SETTINGS: ServerSettings = {
  heartbeats: { ttl: seconds(10), grace: seconds(10), failoverTtl: minutes(1) },
  eventBufferSize: 100,
  autopilot: complete(Autopilot, {}),
  scheduler: complete(SchedulerConfig, {}),
  garbage: {
    jobInterval: minutes(5),
    retention: {
      Job: hours(4),
      Evaluation: hours(1),
      BatchEvaluation: hours(24),
      Deployment: hours(1),
      Node: hours(24),
    },
  },
  keyring: { rotationThreshold: minutes(10), gcThreshold: minutes(2) },
};

/** How Raft tells that it has found damage, and what it does about it. */
const DAMAGE_REPORT = /Looking for a leader to repair it from|Replacing it with a new snapshot/;

export interface ClusterShape extends StagePlan {
  readonly servers?: number;
  readonly clients?: number;
  /** What every agent supports at first, as if it ran an older build. */
  readonly featureLevel?: number | undefined;
  /** Of each client. */
  readonly machine?: ClientSettings;
  readonly settings?: Partial<ServerSettings>;
  /** Is shown every entry that any server applies. */
  readonly replicas?: Replicas;
}

export interface Asking {
  readonly params?: Dictionary<string>;
  readonly body?: unknown;
  /** By default, any server that is up. */
  readonly at?: ServerMachine;
  /** By default, the cluster's own. */
  readonly token?: string;
}

export class SimulatedCluster extends Stage<ServerMachine> {
  readonly settings: ServerSettings;
  /** For requests that name none. */
  token = "";
  readonly clients: ClientMachine[] = [];
  /** Every client has a driver for it, unless its settings list others. */
  readonly remote = new RemoteSystem(this.clock);
  /** Every task that is a CSI plugin answers for it. */
  readonly storage = new StorageSystem(this.clock);
  /** Errors that were logged with no excuse. */
  readonly faults: string[] = [];
  readonly #shape: ClusterShape;
  readonly #founders: readonly string[];

  /** Resolves once there is a leader and every client is ready. */
  static async start(shape: ClusterShape = {}): Promise<SimulatedCluster> {
    const cluster = new SimulatedCluster(shape);
    await cluster.until("the cluster to form", () => cluster.tables.nodes.size === cluster.clients.length);
    return cluster;
  }

  constructor(shape: ClusterShape) {
    super(shape);
    const { servers = 3, clients = 2, machine, settings } = shape;
    this.settings = { ...SETTINGS, ...settings };
    this.#shape = shape;
    this.#founders = Array.from({ length: servers }, (_, i) => `server${i}`);
    for (let i = 0; i < servers; i++) this.add();
    for (let i = 0; i < clients; i++) this.addClient(machine);
  }

  override get machines(): readonly (ServerMachine | ClientMachine)[] {
    return [...this.servers, ...this.clients];
  }

  get leader(): ServerMachine {
    return present(this.latestLeader, "there is a leader");
  }

  /** The leader's. */
  get tables(): Tables {
    return this.leader.state.tables;
  }

  /** The tasks that run right now, on any machine. */
  get tasks(): ScriptedRun[] {
    return this.clients.flatMap(({ driver }) => driver.running);
  }

  add(overrides: Partial<RaftOptions> = {}): ServerMachine {
    const name = `server${this.servers.length}`;
    const plain = optionsFor(name, `${name}:4648`);
    const server = new ServerMachine(this, {
      ...plain,
      self: { ...plain.self, build: VERSION, featureLevel: this.#shape.featureLevel ?? FEATURE_LEVEL },
      bootstrapExpect: this.#founders.length,
      join: { addresses: this.#founders.map((peer) => `${peer}:4648`), intervalMs: 500, maxAttempts: 0 },
      // Small, so that restarts and laggards go through snapshots.
      snapshotThreshold: 20,
      trailingEntries: 5,
      ...this.#shape.options,
      ...overrides,
    });
    this.servers.push(server);
    server.start();
    return server;
  }

  addClient(settings: ClientSettings = {}): ClientMachine {
    const name = `client${this.clients.length}`;
    const client = new ClientMachine(this, name, this.#founders, {
      storage: { system: this.storage, node: name },
      drivers: [this.remote.driver()],
      featureLevel: this.#shape.featureLevel,
      ...settings,
    });
    this.clients.push(client);
    client.start();
    return client;
  }

  machineFor(name: string, state: ReplicatedState): StateMachine<Verdict> {
    return this.#shape.replicas?.watch(name, state) ?? state;
  }

  /** Oldest first. */
  allocations(JobID: string): Allocation[] {
    const key = jobKey({ Namespace: DEFAULT_NAMESPACE, JobID });
    return this.tables.allocations.by("job", key).sort((a, b) => a.CreateIndex - b.CreateIndex);
  }

  statuses(jobId: string): string[] {
    return this.allocations(jobId).map(({ ClientStatus }) => ClientStatus);
  }

  /** Sends a request, and lets no time pass. A conflict or a missing record is an answer like any other. */
  answer(name: OperationName, { params = {}, body, at, token = this.token }: Asking = {}): Promise<Answer> {
    const server = present(at ?? this.servers.find(({ isUp }) => isUp), "a server is up");
    const credentials = { Token: token, Source: "operator" };
    const request = { name, params, body: Buffer.from(JSON.stringify(body) ?? ""), credentials };
    return server.serve((gateway) => gateway.answer(request, new AbortController().signal));
  }

  /** Sends a request, and lets no time pass. It rejects on a conflict or a missing record. */
  async send<N extends OperationName>(name: N, asking?: Asking): Promise<ResultOf<N>> {
    const { Json, NotFound, Status } = await this.answer(name, asking);
    if (NotFound !== "") throw new DroverError("not-found", NotFound);
    if (Status === 409) throw new DroverError("conflict", Json);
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

  /** Whatever has made a process fail or was logged as an error, unless a fault excuses it. */
  failures(): string[] {
    const crashes = this.machines.flatMap(({ name, faults }) =>
      faults.map((fault) => `${name} failed: ${explain(fault)}`),
    );
    return [...crashes, ...this.faults, ...this.storage.violations];
  }

  override async problems(): Promise<string[]> {
    await this.inspectLogs();
    return [...this.referee.violations, ...(this.#shape.replicas?.violations ?? []), ...this.failures()];
  }

  protected override logged(name: string, level: LogLevel, line: string): void {
    super.logged(name, level, line);
    if (level !== "error" || line.includes(NO_SPACE)) return;
    const mayBeDamaged = this.servers.some((server) => server.name === name && server.mayBeDamaged);
    if (!mayBeDamaged || !DAMAGE_REPORT.test(line)) this.faults.push(`${name} logged an error: ${line}`);
  }
}

function millisIn(time: string): number {
  return toMillis(present(parseDuration(time), "a test's durations are well formed"));
}
