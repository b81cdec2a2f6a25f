// The enabled driver: the cluster that it starts tasks in, and the finding of tasks in any.
import { DroverError, messageOf, quote, unixNanos, withDeadline, type World } from "@drover/base";
import { realmAttribute } from "@drover/model";
import type { DriverFingerprint, Launcher, Run, RunQuery, RunSpec, RunWatcher } from "../driver.js";
import { describeFailure, EcsApi } from "./api.js";
import { AwsAccount } from "../../aws/account.js";
import { ignoredVariables } from "../../aws/endpoints.js";
import { Describer } from "./describer.js";
import { EcsRun, type RunServices } from "./ecs-run.js";
import type { EcsSettings } from "./ecs.js";
import { fromHandle, hasSettled } from "./handle.js";
import { findTask, requestFor, runTask } from "./run-task.js";
import type { EcsTask, Site } from "./shapes.js";

/** An agent waits for its drivers' first check before it starts. */
const CHECK_TIMEOUT_MS = 10_000;
/** Lets the tasks of an agent that has just restarted share calls. */
const GATHER_MS = 50;

export class EcsCluster implements Launcher {
  readonly #settings: EcsSettings;
  readonly #account: AwsAccount;
  readonly #services: RunServices;

  constructor(world: World, settings: EcsSettings) {
    this.#settings = settings;
    this.#account = new AwsAccount(world, settings);
    const api = new EcsApi(world, this.#account);
    this.#services = { world, api, describer: new Describer(world.clock, api) };
  }

  async fingerprint(): Promise<DriverFingerprint> {
    const ignored = ignoredVariables(this.#settings.env);
    const aside = ignored.length > 0 ? ` (not supported, and ignored: ${ignored.join(", ")})` : "";
    const deadline = {
      clock: this.#services.world.clock,
      signal: new AbortController().signal,
      timeoutMs: CHECK_TIMEOUT_MS,
      reason: () =>
        new Error(`ECS, or the source of its credentials, did not answer within ${CHECK_TIMEOUT_MS / 1000}s`),
    };
    try {
      const arn = await withDeadline(deadline, (signal) => this.#activeCluster(signal));
      const attributes = { "driver.ecs": "true", [realmAttribute("ecs")]: arn };
      return { health: "healthy", description: `Healthy${aside}`, attributes };
    } catch (error) {
      return { health: "unhealthy", description: messageOf(error) + aside, attributes: {} };
    }
  }

  async start(spec: RunSpec, signal: AbortSignal): Promise<Run> {
    const request = requestFor(spec);
    const site = await this.#site(signal).catch((error: unknown) => {
      signal.throwIfAborted();
      throw new DroverError("conflict", messageOf(error));
    });
    return this.#runOf(site, await runTask(this.#services.api, site, request, signal), spec);
  }

  async recover({ runId, handle, watcher }: RunQuery, signal: AbortSignal): Promise<Run | undefined> {
    const { world, api, describer } = this.#services;
    if (handle) {
      const ref = fromHandle(handle);
      const task = await describer.describe(ref, GATHER_MS, signal);
      return task || !hasSettled(ref, world.clock.now())
        ? new EcsRun(this.#services, ref, task, watcher)
        : undefined;
    }
    const site = await this.#site(signal);
    const task = await findTask(api, site, runId, signal);
    return task && this.#runOf(site, task, watcher);
  }

  /** Gives its ARN. */
  async #activeCluster(signal: AbortSignal): Promise<string> {
    const { region, cluster } = await this.#site(signal);
    const call = { region, signal, attempts: 3 };
    const { clusters = [], failures = [] } = await this.#services.api.call(
      "DescribeClusters",
      { clusters: [cluster] },
      call,
    );
    const subject = `the ECS cluster ${quote(cluster)} in ${region}`;
    const [found] = clusters;
    const [failure = {}] = failures;
    if (failure.reason === "MISSING") throw new Error(`${subject} does not exist`);
    if (!found || clusters.length > 1)
      throw new Error(`${subject} cannot be described: ${describeFailure(failure)}`);
    if (found.status !== "ACTIVE") throw new Error(`${subject} is ${found.status}, not ACTIVE`);
    return found.clusterArn;
  }

  async #site(signal: AbortSignal): Promise<Site> {
    return { region: await this.#account.region(signal), cluster: this.#settings.cluster || "default" };
  }

  #runOf({ region, cluster }: Site, task: EcsTask, watcher: RunWatcher | undefined): Run {
    const { taskArn: arn, clusterArn = cluster, createdAt, lastStatus } = task;
    const startedAt = createdAt ? unixNanos(createdAt * 1e9) : this.#services.world.clock.now();
    const ref = { arn, region, cluster: clusterArn, startedAt };
    return new EcsRun(this.#services, ref, lastStatus ? task : undefined, watcher);
  }
}
