import { present, randomBelow, shuffled } from "@drover/base";
import type { RaftOptions } from "../contract.js";
import type { SimulatedCluster } from "./cluster.js";
import type { SimulatedServer } from "./server.js";

type Fault = (cluster: SimulatedCluster, victim: SimulatedServer) => void;

const names = (servers: readonly SimulatedServer[]): string[] => servers.map(({ name }) => name);

function mend({ network, servers }: SimulatedCluster): void {
  network.heal();
  for (const server of servers) {
    server.disk.resume();
    server.pauseMachine(false);
  }
}

function restart({ servers }: SimulatedCluster): void {
  for (const server of servers) server.start();
}

export function heal(cluster: SimulatedCluster): void {
  mend(cluster);
  restart(cluster);
}

/** What can happen to a cluster. Repairs are here too, so that it keeps getting work done in between. */
const faults: Record<string, Fault> = {
  mend,
  restart,
  heal,
  crash: (_, victim) => victim.crash(),
  reboot(_, victim) {
    victim.crash();
    victim.start();
  },
  "power cut"(cluster) {
    for (const server of cluster.servers) server.crash();
    restart(cluster);
  },
  stop(_, victim) {
    if (victim.up) void victim.raft.stop();
  },
  isolate: ({ network }, victim) => network.isolate(victim.name),
  partition({ network, servers, random }) {
    const side = names(shuffled(random, servers));
    network.partition(side.splice(randomBelow(random, side.length)), side);
  },
  "one-way cut": (cluster, victim) => cluster.network.cut(victim.name, pick(cluster, cluster.servers).name),
  "slow network": (cluster) => cluster.network.setDelay({ minMs: 0.1, maxMs: pick(cluster, [1, 1, 10, 60]) }),
  "slow disk": (cluster, victim) =>
    void (victim.disk.delay = { minMs: 0.2, maxMs: pick(cluster, [2, 20, 100]) }),
  "hung disk": (_, victim) => victim.disk.stall(),
  "paused machine": (_, victim) => victim.pauseMachine(true),
  transfer: ({ leader, signal }) => void leader?.raft.transferLeadership(signal).catch(() => {}),
  "new server"(cluster) {
    if (cluster.servers.length < 5) cluster.add({ bootstrapExpect: 0, join: joinAll(cluster) });
  },
  "new address"(cluster, victim) {
    const raftAddress = `${victim.name}:${5000 + randomBelow(cluster.random, 2)}`;
    victim.crash();
    victim.options = {
      ...victim.options,
      bindAddress: raftAddress,
      self: { ...victim.options.self, raftAddress },
    };
    for (const server of cluster.servers) server.options = { ...server.options, join: joinAll(cluster) };
    victim.start();
  },
  "lost disk"(cluster, victim) {
    const { servers, leader, settled } = cluster;
    // Only a cluster that is whole can be sure to survive it.
    const whole =
      settled && servers.every(({ up }) => up) && leader?.raft.status.members.length === servers.length;
    if (!whole || servers.length < 3) return;
    victim.wipe();
    victim.options = { ...victim.options, bootstrapExpect: 0, join: joinAll(cluster) };
    victim.start();
  },
};

function joinAll({ servers }: SimulatedCluster): RaftOptions["join"] {
  return {
    addresses: servers.map(({ options }) => options.self.raftAddress),
    intervalMs: 2000,
    maxAttempts: 0,
  };
}

export function pick<T>({ random }: SimulatedCluster, choices: readonly T[]): T {
  return present(choices[randomBelow(random, choices.length)], "there is a choice");
}

/** Half of the faults strike the leader. */
export function injectFault(cluster: SimulatedCluster): void {
  const [name, fault] =
    cluster.random.float() < 0.15 ? ["heal", heal] : pick(cluster, Object.entries(faults));
  const victim =
    (cluster.random.float() < 0.5 ? cluster.leader : undefined) ?? pick(cluster, cluster.servers);
  cluster.note(`fault: ${name} ${victim.name}`);
  fault(cluster, victim);
}
