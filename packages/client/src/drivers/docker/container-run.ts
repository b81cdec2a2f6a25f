// One run of a task: a container that has started. The daemon keeps its outcome and its log, so nothing here needs to
// outlive the agent.
import { cpus } from "node:os";
import { buffer } from "node:stream/consumers";
import { Backoff, type Duration, fromTimestamp, sleep, toMillis, withScope } from "@drover/base";
import { signalIn } from "../../host/processes.js";
import type { Command, Execution, Run, RunAddress, RunExit, RunHandle, RunUsage } from "../driver.js";
import { addressOf } from "./container/address.js";
import { LABELS } from "./container/labels.js";
import { type Container, inspectContainer } from "./engine/containers.js";
import { NoAnswer, tolerate, UNHURRIED } from "./engine/engine.js";
import { execute } from "./execution.js";
import type { ContainerLogs } from "./logs/container-logs.js";
import { SharedWork } from "./shared-work.js";
import type { Site } from "./site.js";
import { type Stats, usageIn } from "./usage.js";

const STATS_PATIENCE_MS = 5000;

interface Parts {
  readonly container: Container;
  readonly handle: RunHandle;
  readonly logs: ContainerLogs | undefined;
  readonly clearAway: () => Promise<void>;
}

export class ContainerRun implements Run {
  readonly handle: RunHandle;
  readonly address: RunAddress;
  readonly #site: Site;
  readonly #parts: Parts;
  readonly #id: string;
  readonly #watch = new SharedWork<RunExit>();
  #exit: RunExit | undefined;

  constructor(site: Site, parts: Parts) {
    this.handle = parts.handle;
    this.address = addressOf(parts.container);
    this.#site = site;
    this.#parts = parts;
    this.#id = parts.container.Id;
  }

  async wait(signal: AbortSignal): Promise<RunExit> {
    return (this.#exit ??= await this.#watch.join("exit", signal, (wanted) => this.#outlastDaemon(wanted)));
  }

  signal(name: string): Promise<void> {
    return this.#send(name, UNHURRIED);
  }

  async stop(how: { killSignal: string | undefined; timeout: Duration }, signal: AbortSignal): Promise<void> {
    const name = how.killSignal ?? (this.#parts.container.Config.StopSignal || "SIGTERM");
    // If the daemon does not know the signal, the timeout still ends the task.
    await this.#send(name, signal).catch(tolerate(400));
    await withScope(signal, async (scope) => {
      scope.spawn("force", async (running) => {
        await sleep(this.#site.world.clock, toMillis(how.timeout), running);
        await this.#send("SIGKILL", running);
      });
      await this.wait(scope.signal);
      scope.close();
    });
    signal.throwIfAborted();
  }

  async usage(): Promise<RunUsage | undefined> {
    if (this.#exit) return undefined;
    const { engine } = this.#site;
    const query = { stream: false, "one-shot": true };
    const stats = await engine
      .within(STATS_PATIENCE_MS, UNHURRIED, (signal) =>
        engine.call<Stats | undefined>(`GET /containers/${this.#id}/stats`, signal, { query }),
      )
      .catch(() => undefined);
    return stats && usageIn(stats);
  }

  exec(command: Command, signal: AbortSignal): Promise<Execution> {
    return execute(this.#site, this.#id, command, signal);
  }

  async moveTo(cores: readonly number[]): Promise<void> {
    if (this.#exit || this.#parts.container.Config.Labels[LABELS.pinned]) return;
    // To the daemon, an empty list means no change.
    const body = { CpusetCpus: cores.join(",") || `0-${cpus().length - 1}` };
    await this.#whileRunning(
      this.#site.engine.call(`POST /containers/${this.#id}/update`, UNHURRIED, { body }),
    );
  }

  destroy(): Promise<void> {
    return this.#parts.clearAway();
  }

  async #send(name: string, signal: AbortSignal): Promise<void> {
    if (this.#exit) return;
    const query = { signal: name };
    await this.#whileRunning(
      this.#site.engine.call(`POST /containers/${this.#id}/kill`, signal, { query }),
      signal,
    );
  }

  /** The daemon has many ways to say that a container ended under a request. */
  async #whileRunning(request: Promise<void>, signal = UNHURRIED): Promise<void> {
    await request.catch(async (error: unknown) => {
      if (error instanceof NoAnswer) throw error;
      if ((await inspectContainer(this.#site.engine, this.#id, signal))?.State.Running) throw error;
    });
  }

  /** A daemon that is down says nothing about the container, which may well run on. */
  async #outlastDaemon(signal: AbortSignal): Promise<RunExit> {
    const backoff = new Backoff(this.#site.world, { firstMs: 100, maxMs: 2000 });
    for (;;) {
      try {
        const exit = await this.#watchOnce(signal);
        if (exit) return exit;
      } catch (error) {
        if (!(error instanceof NoAnswer)) throw error;
      }
      await backoff.wait(signal);
    }
  }

  async #watchOnce(signal: AbortSignal): Promise<RunExit | undefined> {
    const { engine, world } = this.#site;
    const { logs } = this.#parts;
    await withScope(signal, async (scope) => {
      if (logs) scope.spawn("logs", (running) => logs.follow(running));
      await engine.stream(`POST /containers/${this.#id}/wait`, scope.signal).then(buffer, tolerate(404));
      scope.close();
    });
    const state = (await inspectContainer(engine, this.#id, signal))?.State;
    if (!state) return { exitCode: -1, signal: 0, at: world.clock.now(), error: "its container was removed" };
    if (state.Running) return undefined;
    await logs?.finish(signal);
    const { ExitCode: exitCode, OOMKilled, FinishedAt } = state;
    return {
      exitCode,
      signal: signalIn(exitCode),
      at: fromTimestamp(FinishedAt),
      // The flag stays up after the death of a mere child.
      isOutOfMemory: OOMKilled && exitCode !== 0,
    };
  }
}
