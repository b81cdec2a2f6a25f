import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { invariant, type Logger, type LogSettings, parseAddress, systemClock } from "@drover/base";
import type { Transport } from "@drover/rpc";
import type { Raft, RaftOptions, StateMachine } from "../contract.js";
import { DEFAULT_TUNING, slowed, type Tuning } from "../tuning.js";
import { Handle } from "./handle.js";
import { type SentTransport, sendTransport } from "./transport.js";

export interface WorkerSetup {
  readonly options: RaftOptions;
  readonly tuning: Tuning;
  readonly logSettings: LogSettings;
  readonly transport: SentTransport;
}

interface RaftSurroundings {
  readonly log: Logger;
  readonly logSettings: LogSettings;
  readonly transport?: Transport;
}

/**
 * Runs Raft in a thread of its own. Resolves once it listens and the last snapshot is restored, so
 * `machine` may be called before then.
 */
export async function startRaft<Result>(
  options: RaftOptions,
  machine: StateMachine<Result>,
  { log, logSettings, transport = {} }: RaftSurroundings,
): Promise<Raft<Result>> {
  for (const address of [options.bindAddress, options.self.raftAddress, ...options.join.addresses])
    parseAddress(address, 0);
  const tuning = slowed(DEFAULT_TUNING, options.multiplier);
  const { sent, transferList } = sendTransport(transport);
  const workerData: WorkerSetup = { options, tuning, logSettings, transport: sent };
  // The worker's file lies beside this one, in lib/ and in the bundle alike.
  const worker = new Worker(new URL("./raft-worker.js", import.meta.url), { workerData, transferList });
  worker.once("error", (err) => log.error({ err }, "Raft's thread crashed"));
  const exited = once(worker, "exit").then(([code]) => invariant(code === 0, "Raft's thread ends by itself"));
  return Handle.start(machine, { port: worker, clock: systemClock, tuning, exited });
}
