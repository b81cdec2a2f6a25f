import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { invariant, type Logger, type LogSettings, parseAddress, systemClock } from "@drover/base";
import type { Transport } from "@drover/rpc";
import type { Raft, RaftOptions, StateMachine } from "../contract.js";
import { DEFAULT_TUNING, slowed, type Tuning } from "../tuning.js";
import type { Post } from "./channel.js";
import { Handle } from "./handle.js";
import { type SentTransport, sendTransport } from "./transport.js";

/** Its objects are few and short-lived. V8 would let them spread over 48 MiB. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 6 };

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

/** Resolves once Raft listens and the last snapshot is restored, so `machine` may be called before then. */
export type Attach = <Result>(machine: StateMachine<Result>) => Promise<Raft<Result>>;

/** Starts Raft in a thread of its own, which loads and opens its log while this one makes the state machine. */
export function launchRaft(
  options: RaftOptions,
  { log, logSettings, transport = {} }: RaftSurroundings,
): Attach {
  for (const address of [options.bindAddress, options.self.raftAddress, ...options.join.addresses])
    parseAddress(address, 0);
  const tuning = slowed(DEFAULT_TUNING, options.multiplier);
  const { sent, transferList } = sendTransport(transport);
  const workerData: WorkerSetup = { options, tuning, logSettings, transport: sent };
  // The worker's file lies beside this one, in lib/ and in the bundle alike.
  const file = new URL("./raft-worker.js", import.meta.url);
  const worker = new Worker(file, { workerData, transferList, resourceLimits: RESOURCE_LIMITS });
  worker.once("error", (err) => log.error({ err }, "Raft's thread crashed"));
  const exited = once(worker, "exit").then(([code]) => invariant(code === 0, "Raft's thread ends by itself"));
  // The handle reports it.
  exited.catch(() => {});
  const early: Post[] = [];
  const keep = (post: Post): void => void early.push(post);
  worker.on("message", keep);
  return (machine) => {
    const starting = Handle.start(machine, { port: worker, clock: systemClock, tuning, exited });
    worker.off("message", keep);
    for (const post of early.splice(0)) worker.emit("message", post);
    return starting;
  };
}
