import type { Gateway } from "@drover/api";
import type { Compression } from "@drover/archive";
import { type MetricsSource, present } from "@drover/base";
import type { ReplicatedState, Verdict } from "@drover/fsm";
import type { RaftOptions, StateMachine } from "@drover/raft";
import { type MainThread, RaftHost, type Surroundings } from "@drover/raft/simulation";
import type { ProcessClock } from "@drover/raft/testing";
import { sealedNetwork } from "@drover/rpc";
import { type AclOptions, type Server, type ServerOptions, startServer } from "@drover/server";
import { simulatedAcl } from "./acl/surroundings.js";
import { awake, pausable } from "./pausable-network.js";
import { instantRsa } from "./rsa.js";

/** zlib finishes its work in real time, which no seed could replay. */
const uncompressed: Compression = { compress: (chunks) => chunks, decompress: (chunks) => chunks };

export type ServerSettings = Pick<
  ServerOptions,
  "heartbeats" | "eventBufferSize" | "autopilot" | "scheduler" | "keyring" | "garbage" | "servesConsul"
> & {
  /** Without it, ACLs are off. */
  readonly acl?: Partial<AclOptions>;
};

export interface ServerSurroundings extends Surroundings {
  readonly settings: ServerSettings;
  /** Gives what Raft is to drive: the state, or something that watches it. */
  machineFor(name: string, state: ReplicatedState): StateMachine<Verdict>;
}

interface Running {
  readonly clock: ProcessClock;
  readonly state: ReplicatedState;
  readonly machine: StateMachine<Verdict>;
  readonly server: Server;
  readonly featureLevel: number;
}

/** A host on which one whole server after another runs. */
export class ServerMachine extends RaftHost<Verdict> {
  readonly #surroundings: ServerSurroundings;
  #clock: ProcessClock | undefined;
  #skewMs = 0;
  #running: Running | undefined;

  constructor(surroundings: ServerSurroundings, options: RaftOptions) {
    super(surroundings, options);
    this.#surroundings = surroundings;
  }

  /** By path, under `<data_dir>/server`. */
  get files(): Map<string, readonly Uint8Array[]> {
    return this.disk.contents.files;
  }

  /** Whether it takes requests. */
  get isUp(): boolean {
    return this.#running !== undefined;
  }

  get gateway(): Gateway {
    return this.#process.server.gateway;
  }

  get metrics(): MetricsSource {
    return this.#process.server.metrics;
  }

  get state(): ReplicatedState {
    return this.#process.state;
  }

  get #process(): Running {
    return present(this.#running, "the server is up");
  }

  /** What the running process supports. */
  get featureLevel(): number {
    return this.#process.featureLevel;
  }

  /** Its next process is of a build that supports this level. */
  install(featureLevel: number): void {
    this.options = { ...this.options, self: { ...this.options.self, featureLevel } };
  }

  /** Sets its wall clock this far ahead of the true time. A restart does not mend that. */
  skew(byMs: number): void {
    this.#skewMs = byMs;
    if (this.#clock) this.#clock.skewMs = byMs;
  }

  /** Does the work once its main thread can. */
  async serve<T>(work: (gateway: Gateway) => Promise<T>): Promise<T> {
    const { clock, server } = this.#process;
    if (clock.isPaused) await awake(clock);
    return work(server.gateway);
  }

  /** As on SIGTERM. With `leaves`, as under `leave_on_terminate`. */
  stop({ leaves = false } = {}): void {
    const { server } = this.#process;
    void this.serve(async () => {
      if (leaves) await server.leave();
      await server.handOver();
      await server.stop();
    }).catch((error: unknown) => this.faults.push(error));
  }

  /** Swaps a follower's state for one read from a snapshot of it, which should make no difference. */
  reload(): Promise<void> {
    const { machine } = this.#process;
    async function* slices(): AsyncIterable<Uint8Array> {
      yield* machine.snapshot();
    }
    return machine.restore(this.raft.appliedIndex, slices());
  }

  override kill(): void {
    this.#running = undefined;
    super.kill();
  }

  protected override exited(): void {
    this.kill();
  }

  protected async run({ world, startRaft }: MainThread<Verdict>): Promise<void> {
    const { clock } = world;
    const { self, secret } = this.options;
    this.#clock = clock;
    clock.skewMs = this.#skewMs;
    const host = pausable(this.#surroundings.network.host(this.name), clock);
    const network = sealedNetwork(host, world.random, { secret, ownAddress: self.rpcAddress });
    let replica: Pick<Running, "state" | "machine"> | undefined;
    const { acl, ...settings } = this.#surroundings.settings;
    const server = await startServer(
      { network, compression: uncompressed, rsa: instantRsa, ...world },
      { self, bindAddress: self.rpcAddress, acl: acl && { ...simulatedAcl(this), ...acl }, ...settings },
      (state) => {
        replica = { state, machine: this.#surroundings.machineFor(this.name, state) };
        return startRaft(replica.machine);
      },
    );
    this.#running = {
      clock,
      server,
      featureLevel: self.featureLevel,
      ...present(replica, "a server starts Raft"),
    };
    await server.ended;
  }
}
