// Removes the images that this agent brought, once nothing has used them for `gc.image_delay`.
import { join } from "node:path";
import { after, between, type Duration, minutes, nanos, Notifier, toMillis } from "@drover/base";
import { listContainers } from "../engine/containers.js";
import { tolerate } from "../engine/engine.js";
import type { Site } from "../site.js";
import { Ledger } from "./ledger.js";

export interface Image {
  readonly Id: string;
  readonly RepoTags: readonly string[] | null;
}

/** For an image that is in use, in case its release is never heard of, and after a failure. */
const LOOK_AGAIN = minutes(1);

export class ImageCollector {
  readonly #site: Site;
  readonly #ledger: Ledger;
  readonly #isHeld: (id: string) => boolean;
  readonly #changed = new Notifier();

  /** An image is held while it waits for its container. */
  constructor(site: Site, isHeld: (id: string) => boolean) {
    this.#site = site;
    this.#ledger = new Ledger(join(site.stateDir, "images.json"), site.world.log);
    this.#isHeld = isHeld;
  }

  /** Runs `fetch`, and takes charge of the image unless the machine had it already. */
  async adopt(fetch: () => Promise<Image>, signal: AbortSignal): Promise<Image> {
    if (!this.#site.settings.gc.image) return fetch();
    const before = await this.#site.engine.call<Image[]>("GET /images/json", signal);
    const image = await fetch();
    const [earlier, entry] = [before.find(({ Id }) => Id === image.Id), this.#ledger.entries.get(image.Id)];
    if (earlier && !entry) return image;
    const added = (image.RepoTags ?? []).filter((tag) => !earlier?.RepoTags?.includes(tag));
    this.#schedule(image.Id, LOOK_AGAIN, [...new Set([...(entry?.tags ?? []), ...added])]);
    return image;
  }

  /** Its delay starts again, and lasts for `atLeast`. */
  postpone(id: string, atLeast: Duration = nanos(0)): void {
    const entry = this.#ledger.entries.get(id);
    if (entry) this.#schedule(id, atLeast, entry.tags);
  }

  async run(signal: AbortSignal): Promise<never> {
    const { clock, log } = this.#site.world;
    for (;;) {
      const first = [...this.#ledger.entries].sort(([, a], [, b]) => a.dueAt - b.dueAt)[0];
      const waitMs = first ? toMillis(between(clock.now(), first[1].dueAt)) : Infinity;
      if (!first) await this.#changed.next(signal);
      else if (waitMs > 0) await this.#changed.nextWithin(clock, waitMs, signal);
      else {
        await this.#collect(first[0], signal).catch((err: unknown) => {
          signal.throwIfAborted();
          log.warn({ err, image: first[0] }, "cannot remove an unused image");
          this.postpone(first[0], LOOK_AGAIN);
        });
      }
    }
  }

  async #collect(id: string, signal: AbortSignal): Promise<void> {
    const { engine, world } = this.#site;
    const entry = this.#ledger.entries.get(id);
    const image = await engine.call<Image>(`GET /images/${id}/json`, signal).catch(tolerate(404));
    const tags = image?.RepoTags ?? [];
    // Somebody who has given it a name of their own wants it kept.
    if (!image || tags.some((tag) => !entry?.tags.includes(tag))) return this.#ledger.set(id, undefined);
    const isUsed = (await listContainers(engine, {}, signal)).some(({ ImageID }) => ImageID === id);
    if (this.#ledger.entries.get(id) !== entry) return;
    if (isUsed || this.#isHeld(id)) return this.postpone(id, LOOK_AGAIN);
    // Never by force, so the daemon has the last word on whether it is in use.
    for (const name of [...tags, id])
      await engine.call(`DELETE /images/${name}`, signal).catch(tolerate(404));
    world.log.info({ image: tags[0] ?? id }, "removed an unused image");
    if (this.#ledger.entries.get(id) === entry) this.#ledger.set(id, undefined);
  }

  #schedule(id: string, atLeast: Duration, tags: readonly string[]): void {
    const { world, settings } = this.#site;
    this.#ledger.set(id, {
      tags,
      dueAt: after(world.clock.now(), nanos(Math.max(atLeast, settings.gc.image_delay))),
    });
    this.#changed.notify();
  }
}
