// Clears away what belongs to runs that the client does not know, as after the loss of its store.
import { existsSync, readdirSync } from "node:fs";
import { sleep, toMillis } from "@drover/base";
import { LABELS } from "./container/labels.js";
import { pinsFolder } from "./container/pins.js";
import { listContainers, type ListedContainer } from "./engine/containers.js";
import { bookmarksFolder } from "./logs/bookmark.js";
import type { Site } from "./site.js";

interface Reaping {
  readonly isKnown: (runId: string) => boolean;
  readonly remove: (container: ListedContainer, signal: AbortSignal) => Promise<void>;
  readonly forget: (runId: string) => Promise<void>;
}

export async function reapStrays(site: Site, reaping: Reaping, signal: AbortSignal): Promise<never> {
  const { world, settings } = site;
  for (;;) {
    await sweep(site, reaping, signal).catch((err: unknown) => {
      signal.throwIfAborted();
      world.log.warn({ err }, "cannot look for stray containers");
    });
    await sleep(world.clock, toMillis(settings.gc.dangling_containers.period), signal);
  }
}

async function sweep(site: Site, { isKnown, remove, forget }: Reaping, signal: AbortSignal): Promise<void> {
  const { engine, world, settings, owner, stateDir } = site;
  for (const folder of [bookmarksFolder(stateDir), pinsFolder(site)].filter((path) => existsSync(path)))
    for (const runId of readdirSync(folder)) if (!isKnown(runId)) await forget(runId);

  const { enabled, dry_run, creation_grace } = settings.gc.dangling_containers;
  if (!enabled) return;
  for (const container of await listContainers(engine, { [LABELS.owner]: owner }, signal)) {
    const { Id, Labels, State, Created } = container;
    const isKept = !settings.gc.container && State === "exited" && Labels[LABELS.role] === "task";
    const isYoung = world.clock.now() - Created * 1e9 < creation_grace;
    if (isKept || isYoung || isKnown(Labels[LABELS.run] ?? "")) continue;
    world.log.warn({ container: Id }, dry_run ? "found a stray container" : "removing a stray container");
    if (dry_run) continue;
    await remove(container, signal).catch((err: unknown) => {
      signal.throwIfAborted();
      world.log.warn({ err, container: Id }, "cannot remove a stray container");
    });
  }
}
