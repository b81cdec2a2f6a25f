// Stands in for the network that checks go over.
import { type Clock, DroverError, formatAddress, sleep } from "@drover/base";
import type { HttpAnswer, Probe, Prober } from "../services/probes/prober.js";
import type { ScriptedDriver, ScriptedRun } from "./scripted-driver.js";

/** By default it comes at once, and is good. */
export interface Reply {
  readonly afterMs?: number;
  readonly isRefused?: boolean;
  readonly statusCode?: number;
  readonly body?: string;
}

/** It is asked only if a task runs that has the port. Otherwise the connection is refused. */
export type Responder = (probe: Probe, run: ScriptedRun) => Reply;

export class ScriptedProber implements Prober {
  responder: Responder;
  /** How many probes have been made. */
  count = 0;
  readonly #clock: Clock;
  readonly #driver: ScriptedDriver;

  constructor(clock: Clock, driver: ScriptedDriver, responder: Responder = () => ({})) {
    this.#clock = clock;
    this.#driver = driver;
    this.responder = responder;
  }

  async probe(probe: Probe, signal: AbortSignal): Promise<HttpAnswer | undefined> {
    this.count++;
    const { target } = probe;
    const run = this.#driver.running.findLast(({ spec }) =>
      spec.network.ports.some(({ Value, To }) => [Value, To].includes(target.port)),
    );
    const reply: Reply = run ? this.responder(probe, run) : { isRefused: true };
    const { afterMs, isRefused, statusCode = 200, body = "" } = reply;
    if (afterMs) await sleep(this.#clock, afterMs, signal);
    if (isRefused)
      throw new DroverError("unavailable", `dial tcp ${formatAddress(target)}: connect: connection refused`);
    return probe.type === "http" ? { statusCode, body } : undefined;
  }
}
