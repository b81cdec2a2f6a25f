// `npm start [-- --port N]`: a cluster on loopback that runs the example, until Ctrl-C.
import { parseArgs } from "node:util";
import { setUp } from "./set-up/checkout.js";
import { LocalCluster, PORT_COUNT } from "./start/local-cluster.js";
import { runHello, welcome } from "./start/tour.js";

const USAGE = "Usage: npm start [-- --port NUMBER]";

function chosenPort() {
  const { port } = parseArgs({ options: { port: { type: "string", default: "4646" } } }).values;
  const highest = 65536 - PORT_COUNT;
  if (/^\d+$/.test(port) && Number(port) >= 1 && Number(port) <= highest) return Number(port);
  throw new Error(`The port must be a number from 1 to ${highest}. ${USAGE}`);
}

/** Later signals change nothing: one Ctrl-C arrives twice, from the terminal and again from npm. */
function interruption() {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort());
  // A terminal or a pipe that has closed must not cut the clean-up short.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => controller.abort());
  return controller.signal;
}

async function main() {
  const port = chosenPort();
  setUp();
  await LocalCluster.requirePorts(port);

  const interrupted = interruption();
  const cluster = new LocalCluster(port);
  try {
    console.log("==> Starting three servers and two clients");
    await cluster.start(interrupted);
    console.log('==> Running the job "hello"');
    console.log(welcome(cluster, await runHello(cluster, interrupted)));
    await cluster.watch(interrupted, (news) => console.log(`==> ${news}`));
  } catch (error) {
    if (!interrupted.aborted) throw error;
  } finally {
    console.log("\n==> Stopping every task and agent");
    await cluster.stop();
  }
}

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
