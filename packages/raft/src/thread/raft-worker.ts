// The entry file of Raft's thread.
import { parentPort, workerData } from "node:worker_threads";
import { createLogger, present, systemClock, systemRandom } from "@drover/base";
import { grpcNetwork } from "@drover/rpc";
import { runEngine } from "../engine/run.js";
import { LocalDisk } from "../storage/local-disk.js";
import { MemoryDisk } from "../storage/memory-disk.js";
import type { WorkerSetup } from "./start.js";
import { receiveTransport } from "./transport.js";

const { options, tuning, logSettings, transport } = workerData as WorkerSetup;
const log = (await createLogger(logSettings)).child({ module: "raft" });

await runEngine({
  options,
  tuning,
  port: present(parentPort, "this file runs in a worker"),
  world: { clock: systemClock, random: systemRandom, log },
  network: await grpcNetwork(log, receiveTransport(transport)),
  disk: options.folder === undefined ? new MemoryDisk() : new LocalDisk(options.folder),
});
// This ends only the thread, along with any timer or socket that gRPC still holds.
process.exit();
