// The CSI volumes that are mounted on this node. Each is written down before its plugin is asked for anything, and
// is struck out once nothing of it is mounted, so neither a plugin's death nor the agent's leaves one behind.
import { dirname, join } from "node:path";
import { DroverError, hasCode, messageOf, Notifier, sleep, type Turns, type World } from "@drover/base";
import { type Assignment, isEqual, type VolumeWish } from "@drover/model";
import type { Capability, ClaimGrant } from "@drover/rpc";
import type { ClientStore } from "../store/client-store.js";
import type { MountRecord } from "../store/records.js";
import { stagingPath, targetPath } from "./layout.js";
import { pathSeenBy, type Plugins, type Serving } from "./plugins.js";
import type { StorageHost } from "./storage-host.js";

/** How long a volume that nobody uses waits for its plugin, before the agent unmounts it by itself. */
const PLUGIN_PATIENCE_MS = 120_000;
const SWEEP_PAUSE_MS = 5000;

interface Parts {
  readonly world: World;
  readonly host: StorageHost;
  readonly store: ClientStore;
  readonly plugins: Plugins;
  /** By `turnKey`. */
  readonly turns: Turns;
  /** Whether any task of an allocation runs, or may yet. */
  readonly isLive: (allocationId: string) => boolean;
}

export function turnKey(pluginId: string, externalId: string): string {
  return `${pluginId}\0${externalId}`;
}

export class Mounts {
  readonly #parts: Parts;
  readonly #failures = new Notifier();
  /** By key: since when its plugin has been missed, and what was last logged. */
  readonly #troubles = new Map<string, { missedSinceMs?: number; problem?: string }>();
  /** By key. It is not stored, as it has the mount flags. */
  readonly #stagedAs = new Map<string, Capability>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  get all(): MountRecord[] {
    return [...this.#parts.store.storage.mounts.all.values()];
  }

  /** On the host. Undefined unless it is mounted now. */
  pathOf(allocationId: string, volumeId: string): string | undefined {
    const record = this.#recordOf(allocationId, volumeId);
    return record && this.#isIntact(record) ? join(record.folder, record.target) : undefined;
  }

  mount(assignment: Assignment, wish: VolumeWish, grant: ClaimGrant, signal: AbortSignal): Promise<void> {
    const { PluginID, ExternalID } = grant;
    return this.#parts.turns.take(turnKey(PluginID, ExternalID), signal, () =>
      this.#mount(assignment, wish, grant),
    );
  }

  /** Only once none of the allocation's tasks runs. If it fails, `sweep` goes on trying. */
  async unmount(allocationId: string, volumeId: string): Promise<void> {
    const record = this.#recordOf(allocationId, volumeId);
    if (!record) return;
    try {
      await this.#parts.turns.take(
        turnKey(record.pluginId, record.externalId),
        new AbortController().signal,
        () => this.#unmount(allocationId, volumeId),
      );
    } catch (error) {
      this.#failures.notify();
      throw error;
    }
  }

  /** Unmounts what allocations that have ended still have. */
  async sweep(signal: AbortSignal): Promise<void> {
    const { world, isLive } = this.#parts;
    for (;;) {
      const left = this.all.filter(({ allocationId }) => !isLive(allocationId));
      await Promise.all(left.map((record) => this.#retry(record)));
      // One without its mark may have failed in a teardown that has yet to end.
      if (this.all.every(({ allocationId, mark }) => mark && isLive(allocationId)))
        await this.#failures.next(signal);
      await sleep(world.clock, SWEEP_PAUSE_MS, signal);
    }
  }

  async #retry({ allocationId, volumeId }: MountRecord): Promise<void> {
    await this.unmount(allocationId, volumeId).catch((error: unknown) => {
      const [key, problem] = [keyOf(allocationId, volumeId), messageOf(error)];
      const trouble = this.#troubles.get(key);
      this.#troubles.set(key, { ...trouble, problem });
      if (problem !== trouble?.problem)
        this.#parts.world.log.warn(
          { allocation: allocationId, volume: volumeId, problem },
          "cannot unmount; retrying",
        );
    });
  }

  async #mount(
    { ID: allocationId, Namespace }: Assignment,
    wish: VolumeWish,
    grant: ClaimGrant,
  ): Promise<void> {
    const { host, plugins, isLive } = this.#parts;
    const { VolumeID: volumeId, AccessMode, AttachmentMode, IsReadOnly } = wish;
    const { PluginID: pluginId, ExternalID, FSType, MountFlags, Secrets, Context, PublishContext } = grant;
    const plugin = plugins.require(pluginId, "node");
    const { folder } = plugin;
    const staging = plugin.info.NodeInfo?.RequiresNodeStageVolume ? stagingPath(Namespace, volumeId) : "";
    const fresh = {
      allocationId,
      volumeId,
      pluginId,
      externalId: ExternalID,
      folder,
      staging,
      target: targetPath(allocationId, volumeId),
    };
    const { mark: _, ...record }: MountRecord = this.#recordOf(allocationId, volumeId) ?? fresh;

    // What only the dead have staged may be of a disk that has been detached since.
    const sharers = this.#sharersOf(record);
    if (!sharers.some((one) => isLive(one.allocationId)))
      for (const one of sharers) await this.#unmount(one.allocationId, one.volumeId).catch(asPassing);
    await this.#keep(record);
    const StagingPath = pathSeenBy(plugin, record.folder, record.staging);
    const request = {
      ExternalID,
      Secrets,
      Context,
      PublishContext,
      StagingPath,
      Capability: { AccessMode, AttachmentMode, FSType, MountFlags },
    };
    // Whether what was staged for another kind of use will do for this one is for the plugin to say.
    const isStaged = (one: MountRecord): boolean =>
      this.#isIntact(one) &&
      isEqual(this.#stagedAs.get(keyOf(one.allocationId, volumeId)), request.Capability);
    if (record.staging && !this.#sharersOf(record).some(isStaged)) {
      await host.makeFolder(join(record.folder, record.staging));
      await plugins.call(plugin, "stage", request);
    }
    this.#stagedAs.set(keyOf(allocationId, volumeId), request.Capability);
    const target = join(record.folder, record.target);
    await host.makeFolder(dirname(target));
    await plugins.call(plugin, "publish", {
      TargetPath: pathSeenBy(plugin, record.folder, record.target),
      IsReadOnly,
      ...request,
    });
    await this.#keep({ mark: host.markOf(target), ...record });
  }

  async #unmount(allocationId: string, volumeId: string): Promise<void> {
    const { host, plugins, store } = this.#parts;
    const found = this.#recordOf(allocationId, volumeId);
    if (!found) return;
    const { mark, ...record } = found;
    const { folder, staging, target, externalId: ExternalID } = record;
    if (mark !== undefined) await this.#keep(record);
    const plugin = this.#pluginFor(record);

    if (plugin)
      await plugins
        .call(plugin, "unpublish", { ExternalID, TargetPath: pathSeenBy(plugin, folder, target) })
        .catch(unlessGone);
    await this.#clear(join(folder, target));
    await host.removeIfEmpty(dirname(join(folder, target)));
    if (staging && this.#sharersOf(record).length === 0) {
      if (plugin)
        await plugins
          .call(plugin, "unstage", { ExternalID, StagingPath: pathSeenBy(plugin, folder, staging) })
          .catch(unlessGone);
      await this.#clear(join(folder, staging));
    }
    this.#troubles.delete(keyOf(allocationId, volumeId));
    this.#stagedAs.delete(keyOf(allocationId, volumeId));
    store.storage.mounts.set(keyOf(allocationId, volumeId), undefined);
  }

  /** Undefined once it has been waited for long enough. Otherwise a plugin that is gone would hold its claims for ever. */
  #pluginFor({ allocationId, volumeId, pluginId }: MountRecord): Serving | undefined {
    const { world, plugins } = this.#parts;
    const [key, nowMs] = [keyOf(allocationId, volumeId), world.clock.monotonicMs()];
    const { missedSinceMs = nowMs, problem } = this.#troubles.get(key) ?? {};
    const isThere = plugins.find(pluginId, "node") !== undefined;
    this.#troubles.set(key, { problem, missedSinceMs: isThere ? undefined : missedSinceMs });
    if (isThere || nowMs - missedSinceMs < PLUGIN_PATIENCE_MS) return plugins.require(pluginId, "node");
    world.log.warn(
      { allocation: allocationId, volume: volumeId, plugin: pluginId },
      "unmounting a volume without its plugin",
    );
    return undefined;
  }

  /** A plugin's word is not taken for it: the volume's next writer may be on another node. */
  async #clear(path: string): Promise<void> {
    const { host } = this.#parts;
    while (host.isMounted(path)) await host.unmount(path);
    await host.removeIfEmpty(path);
  }

  #sharersOf({ allocationId, folder, staging }: MountRecord): MountRecord[] {
    const isSharer = (one: MountRecord): boolean => one.folder === folder && one.staging === staging;
    return staging ? this.all.filter((one) => isSharer(one) && one.allocationId !== allocationId) : [];
  }

  #isIntact({ mark, folder, target }: MountRecord): boolean {
    return mark === this.#parts.host.markOf(join(folder, target));
  }

  #recordOf(allocationId: string, volumeId: string): MountRecord | undefined {
    return this.#parts.store.storage.mounts.get(keyOf(allocationId, volumeId));
  }

  /** Synced, since a plugin may set up more than mounts, and that can outlast a power cut. */
  #keep(record: MountRecord): Promise<void> {
    const { store } = this.#parts;
    store.storage.mounts.set(keyOf(record.allocationId, record.volumeId), record);
    return store.written({ sync: true });
  }
}

function keyOf(allocationId: string, volumeId: string): string {
  return `${allocationId}/${volumeId}`;
}

function unlessGone(error: unknown): void {
  if (!hasCode(error, "not-found")) throw error;
}

/** Another allocation's trouble is no reason for this one to fail. */
function asPassing(cause: unknown): never {
  throw new DroverError("unavailable", `an earlier mount is still there: ${messageOf(cause)}`, { cause });
}
