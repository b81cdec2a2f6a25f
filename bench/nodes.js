// Nodes that run nothing.
import { registerWithNomad } from "./nomad-nodes.js";

export const USUAL_NODE = { cpuMhz: 4000, memoryMiB: 8192, racks: 20 };
/** With more, its pauses for garbage collection would hold up their heartbeats. */
const MOST_PER_PROCESS = 2500;

/** Only drover has nodes that are `isActive`. Gives their processes. */
export async function addNodes(trial, name, { isActive = false, ...shape }) {
  if (trial.program.name === "nomad") return registerWithNomad(await trial.leader(), shape);
  const simulators = [];
  for (let left = shape.count; left > 0; left -= MOST_PER_PROCESS) {
    const share = { ...shape, count: Math.min(left, MOST_PER_PROCESS), isActive };
    simulators.push(await simulate(trial, `${name}${simulators.length}`, share));
  }
  return simulators;
}

async function simulate(trial, name, { isActive, ...shape }) {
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
