// For stories that ask the scheduler questions.
import { present } from "@drover/base";
import { type Allocation, isTerminal, type WrittenJob } from "@drover/model";
import { type JobParts, writtenJob } from "@drover/model/testing";
import { MORTAL } from "../children/family.js";
import type { ClientMachine } from "../client-machine.js";
import type { SimulatedCluster } from "../cluster.js";

export const RACK = "${attr.rack}";

/** Its attribute `rack` is that, and it has so much memory. */
export async function join(
  cluster: SimulatedCluster,
  rack: string,
  memoryMiB = 4096,
): Promise<ClientMachine> {
  const client = cluster.addClient({ ...MORTAL.machine, memoryMiB, attributes: { rack } });
  await cluster.until("it to join", () => cluster.tables.nodes.size === cluster.clients.length);
  return client;
}

export function sized(id: string, Count: number, MemoryMB: number, parts: JobParts = {}): WrittenJob {
  return writtenJob(id, {
    ...parts,
    group: { Count, ...parts.group },
    task: { Resources: { CPU: 20, MemoryMB }, ...parts.task },
  });
}

export function liveOf(cluster: SimulatedCluster, jobId: string): Allocation[] {
  return cluster.allocations(jobId).filter((one) => !isTerminal(one));
}

/** The rack of each, in order. */
export function racksOf(cluster: SimulatedCluster, jobId: string): string {
  return liveOf(cluster, jobId)
    .map(({ NodeID }) => present(cluster.tables.nodes.get(NodeID), "it has a node").Attributes["rack"])
    .sort((a = "", b = "") => a.localeCompare(b))
    .join(" ");
}
