// Gets a task's image onto the machine, and keeps it there until the task has its container.
import { dirname, join, relative } from "node:path";
import {
  type Cancel,
  DroverError,
  formatDuration,
  hasCode,
  hours,
  messageOf,
  quote,
  toMillis,
  withDeadline,
} from "@drover/base";
import { type DockerConfig, type ImageReference, readImage } from "@drover/model";
import { confine, withOpen } from "../../../files/confine.js";
import { type RunSpec, TaskConfigError } from "../../driver.js";
import { tolerate } from "../engine/engine.js";
import { followReports } from "../engine/streams.js";
import { SharedWork } from "../shared-work.js";
import type { Site } from "../site.js";
import { type Image, ImageCollector } from "./collector.js";
import { type Credentials, findCredentials } from "./credentials.js";
import { Progress, pull } from "./pull.js";

/** A task that is fetched for may never start. */
const LONGEST_HOLD = hours(1);
/** Each report costs the servers a log entry, so the pauses between them double. */
const FIRST_REPORT_MS = 10_000;

interface Hold {
  readonly name: string;
  readonly id: string;
  readonly untilMs: number;
}

export class Images {
  readonly collector: ImageCollector;
  readonly #site: Site;
  /** By task. */
  readonly #holds = new Map<string, Hold>();
  readonly #pulls = new SharedWork<Image>();
  /** Of the pulls that are going on, by image. */
  readonly #progress = new Map<string, Progress>();

  constructor(site: Site) {
    this.#site = site;
    this.collector = new ImageCollector(site, (id) =>
      [...this.#liveHolds().values()].some((hold) => hold.id === id),
    );
  }

  /** Resolves with the image's name. Until `letGo`, it stays, and is not fetched for this task again. */
  async hold(spec: RunSpec, config: DockerConfig, signal: AbortSignal): Promise<string> {
    const image = readImage(config.image);
    if (!image) throw new TaskConfigError(`${quote(config.image)} is not an image's name.`);
    const { name } = image;
    if (this.#liveHolds().get(keyOf(spec))?.name === name) return name;
    const { Id: id } = await this.#obtain(image, spec, config, signal);
    this.#holds.set(keyOf(spec), {
      name,
      id,
      untilMs: this.#site.world.clock.monotonicMs() + toMillis(LONGEST_HOLD),
    });
    this.collector.postpone(id, LONGEST_HOLD);
    return name;
  }

  letGo(spec: RunSpec): void {
    const hold = this.#holds.get(keyOf(spec));
    this.#holds.delete(keyOf(spec));
    if (hold) this.collector.postpone(hold.id);
  }

  #liveHolds(): Map<string, Hold> {
    const nowMs = this.#site.world.clock.monotonicMs();
    for (const [key, { untilMs }] of this.#holds) if (untilMs <= nowMs) this.#holds.delete(key);
    return this.#holds;
  }

  async #obtain(
    image: ImageReference,
    spec: RunSpec,
    config: DockerConfig,
    parent: AbortSignal,
  ): Promise<Image> {
    const { world, settings } = this.#site;
    const mayHaveMoved = config.force_pull || image.version === "latest";
    const local = mayHaveMoved ? undefined : await this.#inspect(image, parent);
    if (local) return local;
    const patience = config.image_pull_timeout ?? settings.image_pull_timeout;
    const reason = (): Error =>
      new Error(`It took more than ${formatDuration(patience)} (image_pull_timeout).`);
    try {
      return await withDeadline(
        { clock: world.clock, signal: parent, timeoutMs: toMillis(patience), reason },
        (signal) =>
          config.load
            ? this.#load(image, spec, config.load, signal)
            : this.#pull(image, spec, config, signal),
      );
    } catch (error) {
      parent.throwIfAborted();
      const attempt = config.load ? `load ${quote(config.load)}` : `pull ${quote(image.name)}`;
      const isHopeless = hasCode(error, "invalid", "forbidden", "not-found");
      throw new DroverError(
        isHopeless ? "invalid" : "unavailable",
        `Failed to ${attempt}: ${messageOf(error)}`,
      );
    }
  }

  async #pull(
    image: ImageReference,
    spec: RunSpec,
    config: DockerConfig,
    signal: AbortSignal,
  ): Promise<Image> {
    const { world, settings } = this.#site;
    spec.tell("Downloading image", { image: image.name });
    const stopTelling = this.#tellProgress(image, spec);
    let isAnonymous = false;
    try {
      const credentials = await findCredentials(image.registry, config.auth, settings.auth, signal);
      isAnonymous = !credentials;
      return await this.#share(image, credentials, signal);
    } catch (err) {
      if (!config.auth_soft_fail || isAnonymous || signal.aborted) throw err;
      world.log.warn({ err, image: image.name }, "cannot pull with credentials; trying without");
      return await this.#share(image, undefined, signal);
    } finally {
      stopTelling();
    }
  }

  /** One task's credentials never decide another's pull. */
  #share(image: ImageReference, credentials: Credentials | undefined, parent: AbortSignal): Promise<Image> {
    return this.#pulls.join(JSON.stringify([image.name, credentials]), parent, async (signal) => {
      const progress = new Progress();
      this.#progress.set(image.name, progress);
      const onReport = progress.note.bind(progress);
      try {
        return await this.#fetch(
          image,
          () => pull(this.#site, { image, credentials, onReport }, signal),
          signal,
        );
      } finally {
        if (this.#progress.get(image.name) === progress) this.#progress.delete(image.name);
      }
    });
  }

  #tellProgress({ name }: ImageReference, { tell }: RunSpec): Cancel {
    const tellAfter = (pauseMs: number): Cancel =>
      this.#site.world.clock.after(pauseMs, () => {
        const progress = this.#progress.get(name);
        if (progress) tell(`Docker image pull progress: ${progress.toString()}`, { image: name });
        cancel = tellAfter(pauseMs * 2);
      });
    let cancel = tellAfter(FIRST_REPORT_MS);
    return () => cancel();
  }

  /** The archive's path starts at the task's `local` folder. */
  #load(image: ImageReference, { paths }: RunSpec, archive: string, signal: AbortSignal): Promise<Image> {
    const root = dirname(paths.task);
    return confine(root, join(relative(root, paths.local), archive), (place) =>
      withOpen(place, async (file) => {
        if (!(await file.stat()).isFile()) throw new DroverError("invalid", "It is not a regular file.");
        const body = file.createReadStream({ autoClose: false });
        const send = async (): Promise<void> =>
          followReports(
            await this.#site.engine.stream("POST /images/load", signal, { query: { quiet: true }, body }),
          );
        return this.#fetch(image, send, signal).finally(() => body.destroy());
      }),
    );
  }

  #fetch(image: ImageReference, transfer: () => Promise<void>, signal: AbortSignal): Promise<Image> {
    return this.collector.adopt(async () => {
      await transfer();
      const fetched = await this.#inspect(image, signal);
      if (fetched) return fetched;
      throw new DroverError("unavailable", `It brought no image named ${quote(image.name)}.`);
    }, signal);
  }

  #inspect({ name }: ImageReference, signal: AbortSignal): Promise<Image | undefined> {
    return this.#site.engine.call<Image>(`GET /images/${name}/json`, signal).catch(tolerate(404));
  }
}

/** Not the run's ID, which a task need not have while it is fetched for. */
function keyOf({ allocationId, taskName }: RunSpec): string {
  return `${allocationId}/${taskName}`;
}
