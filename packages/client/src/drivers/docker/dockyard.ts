// Starts containers, finds them again and clears them away. Each bears its run's ID as a label from the moment that
// it exists, so the daemon can always say what there is of a run, wherever an agent left off.
import { hostname } from "node:os";
import { type Dictionary, DroverError, messageOf, quote, withScope } from "@drover/base";
import type { DockerConfig } from "@drover/model";
import { bootId } from "../../host/processes.js";
import type { Run, RunHandle, RunQuery, RunSpec, RunWatcher } from "../driver.js";
import { attributesOf } from "./attributes.js";
import { ContainerRun } from "./container-run.js";
import { containerName, LABELS } from "./container/labels.js";
import { mountsOf } from "./container/mounts.js";
import { namespaceToJoin } from "./container/network.js";
import { Pins } from "./container/pins.js";
import { privilegesOf, securityOptionsOf } from "./container/privileges.js";
import { configOf, requestFor } from "./container/request.js";
import {
  type Container,
  type ContainerRequest,
  createContainer,
  type CreatedContainer,
  inspectContainer,
  listContainers,
  type ListedContainer,
  removeContainer,
} from "./engine/containers.js";
import type { Endpoint } from "./engine/endpoint.js";
import { Engine, isRefusal, NoAnswer, UNHURRIED } from "./engine/engine.js";
import { Images } from "./images/images.js";
import { Bookmark } from "./logs/bookmark.js";
import { ContainerLogs } from "./logs/container-logs.js";
import { NetworkHolders } from "./network-holder.js";
import { SharedWork } from "./shared-work.js";
import type { Site } from "./site.js";
import { reapStrays } from "./strays.js";

/** What a daemon records for a container that it finds dead, not knowing how. */
const UNKNOWN_EXIT = 255;

export class Dockyard {
  readonly #site: Site;
  readonly #images: Images;
  readonly #holders: NetworkHolders;
  readonly #starts = new SharedWork<Run>();
  /** The daemon is asked by label, so a handle only has to tell whether the machine has restarted since. */
  readonly #handle: RunHandle = { version: 1, state: Buffer.from(JSON.stringify({ bootId: bootId() })) };

  constructor({ endpoint, ...rest }: Pick<Site, "world" | "settings" | "stateDir"> & { endpoint: Endpoint }) {
    this.#site = {
      ...rest,
      engine: new Engine(rest.world.clock, endpoint),
      owner: `${hostname()}:${rest.stateDir}`,
    };
    this.#images = new Images(this.#site);
    this.#holders = new NetworkHolders(this.#site);
  }

  describe(timeoutMs: number): Promise<Dictionary<string>> {
    const { engine, settings } = this.#site;
    return engine.within(timeoutMs, UNHURRIED, (signal) => attributesOf(engine, settings, signal));
  }

  async prefetch(spec: RunSpec, signal: AbortSignal): Promise<void> {
    const config = configOf(spec);
    // Nothing is pulled for a task that will be refused.
    privilegesOf(config, this.#site.settings);
    // An archive is among the task's files, which come later.
    if (config.load === "") await this.#images.hold(spec, config, signal);
  }

  start(spec: RunSpec, parent: AbortSignal): Promise<Run> {
    return this.#starts.join(spec.runId, parent, async (signal) => {
      const config = configOf(spec);
      const request = requestFor(this.#site, spec, config);
      const earlier = await this.recover({ runId: spec.runId, handle: undefined, watcher: spec }, signal);
      return earlier ?? this.#runOf(await this.#launch(spec, config, request, signal), spec.runId, spec);
    });
  }

  async recover({ runId, handle, watcher }: RunQuery, signal: AbortSignal): Promise<Run | undefined> {
    const { engine } = this.#site;
    const found = await listContainers(engine, { [LABELS.run]: runId }, signal);
    const task = found.find(({ Labels }) => Labels[LABELS.role] === "task");
    const container = task && (await inspectContainer(engine, task.Id, signal));
    if (container && container.State.Status !== "created") {
      const run = this.#runOf(container, runId, watcher);
      if (container.State.ExitCode !== UNKNOWN_EXIT || !isFromEarlierBoot(handle)) return run;
      // The machine went down under it, which is no failure of the task's.
      await run.wait(signal);
    }
    for (const leftover of found) await this.#remove(leftover, signal);
    await this.#forget(runId);
    return undefined;
  }

  tend(isKnown: (runId: string) => boolean, parent: AbortSignal): Promise<void> {
    const reaping = { isKnown, remove: this.#remove.bind(this), forget: this.#forget.bind(this) };
    return withScope(parent, (scope) => {
      scope.spawn("strays", (signal) => reapStrays(this.#site, reaping, signal));
      if (this.#site.settings.gc.image) scope.spawn("images", (signal) => this.#images.collector.run(signal));
    });
  }

  async #launch(
    spec: RunSpec,
    config: DockerConfig,
    request: ContainerRequest,
    signal: AbortSignal,
  ): Promise<Container> {
    const { engine, settings, world } = this.#site;
    const pins = new Pins(this.#site, spec.runId);
    let mayRun = false;
    try {
      const Image = await this.#images.hold(spec, config, signal);
      await this.#vacate(containerName(spec), signal);
      const namespace = namespaceToJoin(spec, config);
      const HostConfig = {
        ...request.HostConfig,
        ...(await mountsOf(spec, config, settings, pins.pin.bind(pins))),
        SecurityOpt: await securityOptionsOf(config, spec.paths),
        ...(namespace && {
          NetworkMode: `container:${await this.#holders.start(spec, config, namespace, signal)}`,
        }),
      };
      const { Id: id, Warnings } = await this.#create(
        spec,
        config,
        { ...request, Image, HostConfig },
        signal,
      );
      for (const warning of Warnings ?? []) spec.tell(`Docker warns: ${warning}`);
      mayRun = true;
      await engine.call(`POST /containers/${id}/start`, signal).catch((error: unknown) => {
        mayRun = error instanceof NoAnswer;
        throw error;
      });
      return await engine.call<Container>(`GET /containers/${id}/json`, signal);
    } catch (error) {
      // In both these cases the client goes on to `recover`.
      signal.throwIfAborted();
      if (mayRun) throw new DroverError("outcome-unknown", messageOf(error));
      await this.#clearAway(spec.runId, signal).catch((err: unknown) =>
        world.log.warn({ err }, "cannot clear away a container that did not start"),
      );
      throw error;
    } finally {
      this.#images.letGo(spec);
      await pins.release().catch((err: unknown) => world.log.warn({ err }, "cannot unmount a task's binds"));
    }
  }

  /** The task's last container still has the name if `gc.container` is off, or its removal failed. */
  async #vacate(name: string, signal: AbortSignal): Promise<void> {
    const namesake = await inspectContainer(this.#site.engine, name, signal);
    if (!namesake) return;
    if (!namesake.Config.Labels[LABELS.run])
      throw new DroverError("unavailable", `A container that is not drover's has the name ${quote(name)}.`);
    await this.#remove({ Id: namesake.Id, ImageID: namesake.Image }, signal);
  }

  async #create(
    spec: RunSpec,
    config: DockerConfig,
    request: ContainerRequest,
    signal: AbortSignal,
  ): Promise<CreatedContainer> {
    const { engine } = this.#site;
    const name = containerName(spec);
    return createContainer(engine, name, request, signal).catch(async (error: unknown) => {
      if (!isRefusal(error, 404)) throw error;
      // Somebody has removed the image since it was fetched.
      this.#images.letGo(spec);
      await this.#images.hold(spec, config, signal);
      return createContainer(engine, name, request, signal);
    });
  }

  #runOf(container: Container, runId: string, watcher: RunWatcher | undefined): Run {
    const { settings } = this.#site;
    const owner = watcher?.logs && !settings.disable_log_collection && { ...watcher, logs: watcher.logs };
    return new ContainerRun(this.#site, {
      container,
      handle: this.#handle,
      logs: owner ? new ContainerLogs(this.#site, container, runId, owner) : undefined,
      clearAway: () => this.#clearAway(runId, UNHURRIED, settings.gc.container ? undefined : container.Id),
    });
  }

  async #clearAway(runId: string, signal: AbortSignal, sparedId?: string): Promise<void> {
    for (const container of await listContainers(this.#site.engine, { [LABELS.run]: runId }, signal))
      if (container.Id !== sparedId) await this.#remove(container, signal);
    await this.#forget(runId);
  }

  async #remove(
    { Id, ImageID }: Pick<ListedContainer, "Id" | "ImageID">,
    signal: AbortSignal,
  ): Promise<void> {
    await removeContainer(this.#site.engine, Id, signal);
    this.#images.collector.postpone(ImageID);
  }

  async #forget(runId: string): Promise<void> {
    new Bookmark(this.#site.stateDir, runId).remove();
    await new Pins(this.#site, runId).release();
  }
}

function isFromEarlierBoot(handle: RunHandle | undefined): boolean {
  if (!handle) return false;
  return (JSON.parse(Buffer.from(handle.state).toString()) as { bootId: string }).bootId !== bootId();
}
