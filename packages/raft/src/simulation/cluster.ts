// A cluster of Raft alone.
import { present } from "@drover/base";
import type { AutopilotPolicy, RaftOptions } from "../contract.js";
import { SimulatedServer } from "./server.js";
import { Stage, type StagePlan } from "./stage.js";

const AUTOPILOT: AutopilotPolicy = {
  lastContactMs: 200,
  maxTrailingEntries: 250,
  stabilizationMs: 300,
  removesDead: true,
  minVoters: 0,
  featureLevel: 0,
};

export interface ClusterPlan extends StagePlan {
  /** How many to start with. They expect, and are told to join, one another. */
  readonly servers: number;
  readonly autopilot?: Partial<AutopilotPolicy>;
}

export class SimulatedCluster extends Stage<SimulatedServer> {
  readonly autopilot: AutopilotPolicy;
  readonly #plan: ClusterPlan;

  constructor(plan: ClusterPlan) {
    super(plan);
    this.#plan = plan;
    this.autopilot = { ...AUTOPILOT, ...plan.autopilot };
    for (let i = 0; i < plan.servers; i++) this.add();
  }

  get leader(): SimulatedServer | undefined {
    return this.latestLeader;
  }

  get followers(): SimulatedServer[] {
    const { leader } = this;
    return this.servers.filter((server) => server !== leader);
  }

  override get settled(): boolean {
    const { length } = this.referee.history;
    return super.settled && this.servers.every(({ up, ledger }) => !up || ledger.lines.length === length);
  }

  /** Starts the next server: s1, s2 and so on. */
  add(overrides: Partial<RaftOptions> = {}): SimulatedServer {
    const name = `s${this.servers.length + 1}`;
    const addresses = Array.from({ length: this.#plan.servers }, (_, i) => `s${i + 1}:4648`);
    const server = new SimulatedServer(this, {
      ...optionsFor(name, `${name}:4648`),
      bootstrapExpect: this.#plan.servers,
      join: { addresses, intervalMs: 2000, maxAttempts: 0 },
      ...this.#plan.options,
      ...overrides,
    });
    this.servers.push(server);
    server.start();
    return server;
  }

  async until(what: string, holds: () => boolean, limitMs = 10_000): Promise<void> {
    if (await this.clock.advanceUntil(holds, limitMs)) return;
    throw new Error(`Waited ${limitMs} ms until ${what}.\n${this.trace.slice(-30).join("\n")}`);
  }

  /** Gives the leader, once these servers are up and the cluster has settled. */
  async settle(
    expected: readonly SimulatedServer[] = this.servers,
    limitMs?: number,
  ): Promise<SimulatedServer> {
    await this.until("the cluster settles", () => expected.every(({ up }) => up) && this.settled, limitMs);
    return present(this.leader, "a settled cluster has a leader");
  }

  /** Commits the commands one at a time. */
  async write(...commands: string[]): Promise<void> {
    for (const command of commands)
      await this.clock.run(present(this.leader, "there is a leader").propose(command));
  }
}

/** Of a lone server that keeps nothing on disk. */
export function optionsFor(name: string, raftAddress: string): RaftOptions {
  return {
    self: {
      name,
      region: "global",
      datacenter: "dc1",
      raftAddress,
      rpcAddress: `${name}:4647`,
      build: "1.0.0",
      featureLevel: 1,
    },
    bindAddress: raftAddress,
    folder: undefined,
    bootstrapExpect: 1,
    join: { addresses: [], intervalMs: 2000, maxAttempts: 0 },
    snapshotThreshold: 8192,
    trailingEntries: 1024,
    multiplier: 1,
    protocol: 3,
    secret: undefined,
  };
}
