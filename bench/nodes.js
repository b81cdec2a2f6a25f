// Nodes that run nothing.
import { registerWithNomad } from "./nomad-nodes.js";

export const USUAL_NODE = { cpuMhz: 4000, memoryMiB: 8192, racks: 20 };

/** Only drover has nodes that are `isActive`. Gives their process. */
export async function addNodes(trial, name, { isActive = false, ...shape }) {
  if (trial.program.name === "nomad") return registerWithNomad(await trial.leader(), shape);
  const simulator = trial.launch(name, () => [
    "simulate",
    "nodes",
    `-servers=${trial.servers.map(({ address }) => address).join()}`,
    `-count=${shape.count}`,
    `-cpu=${shape.cpuMhz}`,
    `-memory=${shape.memoryMiB}`,
    `-racks=${shape.racks}`,
    `-passive=${!isActive}`,
  ]);
  await trial.until("the nodes", () => simulator.output.includes("Registered"), { everyMs: 100 });
  return simulator;
}

/** Starts servers with 1,000 nodes that register and then stay silent. Gives the leader. */
export async function silentCluster(trial, servers = 3) {
  trial.startServers(servers, 'heartbeat_grace = "1h"\nfailover_heartbeat_ttl = "1h"');
  const leader = await trial.leader();
  await addNodes(trial, "nodes", { ...USUAL_NODE, count: trial.scaled(1000) });
  return leader;
}
