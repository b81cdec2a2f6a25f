// A real client in a process of its own, for tests to kill. Arguments: its data folder and its server.
import { networkInterfaces } from "node:os";
import { silentLogger, systemClock, systemRandom } from "@drover/base";
import { grpcNetwork } from "@drover/rpc";
import { startClient } from "../client.js";
import { openHost } from "../host/open-host.js";

const [dataDir = "", server = ""] = process.argv.slice(2);
const network = await grpcNetwork(silentLogger);
const world = { clock: systemClock, random: systemRandom, log: silentLogger, network };
const host = await openHost(world, {
  dataDir,
  networkInterface: Object.entries(networkInterfaces()).find(([, all]) => all?.[0]?.internal)?.[0],
  rawExec: { enabled: true, no_cgroups: true },
});
const client = await startClient(world, host, { servers: [server] });
process.once("SIGTERM", () => void client.stop());
await client.ended;
await host.close();
