// Takes, sends and installs snapshots, and trims the log behind them.
import { Notifier } from "@drover/base";
import type { Endpoint } from "@drover/rpc";
import type { Errand } from "../core/context.js";
import type { Mesh } from "../peers/mesh.js";
import { sendSnapshot, snapshotEndpoint } from "../peers/snapshot-transfer.js";
import { Damage } from "../storage/format.js";
import type { Snapshot } from "../storage/snapshot-file.js";
import { drawSlices } from "../thread/sides.js";
import type { Feed } from "./feed.js";
import type { Parts } from "./parts.js";

export class Snapshots {
  readonly #parts: Parts;
  readonly #feed: Feed;
  readonly #mesh: Mesh;
  readonly #idle = new Notifier();
  #taking = false;
  #lastTry = { index: 0, fedBytes: 0, snapshotBytes: 0 };

  constructor(parts: Parts, feed: Feed, mesh: Mesh) {
    this.#parts = parts;
    this.#feed = feed;
    this.#mesh = mesh;
  }

  get endpoint(): Endpoint {
    const { state } = this.#parts.storage;
    return snapshotEndpoint(
      () => ({ clusterId: state.synced.clusterId, receiverId: state.synced.id }),
      (snapshot) => {
        const saving = this.#save(snapshot);
        // The folder must stay locked until this is over. A failure is the sender's to deal with.
        this.#parts.spawn("install", () => saving.catch(() => {}));
        return saving;
      },
    );
  }

  takeIfDue(): void {
    const { options, storage, tuning } = this.#parts;
    const { index, fedBytes } = this.#feed;
    const last = this.#lastTry;
    const [entries, bytes] = [index - Math.max(last.index, storage.snapshot.index), fedBytes - last.fedBytes];
    if (this.#taking || entries < 1) return;
    if (entries < options.snapshotThreshold && bytes < tuning.snapshotAfterBytes) return;
    // Otherwise the cost of snapshots, per write, would grow with the state.
    if (bytes < last.snapshotBytes) return;
    this.#parts.spawn("snapshot", (signal) =>
      this.#take().catch((err: unknown) => {
        // The log still holds everything, so the server can go on.
        if (!signal.aborted) this.#parts.world.log.error({ err }, "could not take a snapshot");
      }),
    );
  }

  /** The state machine has all that the snapshot and the applied entries held, so a new snapshot replaces them. */
  async mend(damage: Damage, signal: AbortSignal): Promise<void> {
    const { core, storage, world } = this.#parts;
    world.log.error(`${damage.message} Replacing it with a new snapshot.`);
    while (this.#taking) await this.#idle.next(signal);
    if (this.#feed.index < storage.snapshot.index) throw damage;
    await this.#take();
    core.log.trim(storage.snapshot.index);
  }

  async send(errand: Errand, signal: AbortSignal): Promise<void> {
    const { core, storage, world } = this.#parts;
    // Not from the membership: a new address may not be committed until this server has caught up.
    const member = this.#mesh.reachable.findLast(({ id }) => id === errand.peer);
    if (!member) return core.replicaFor(errand)?.snapshotEnded(undefined);
    const { clusterId } = storage.state.synced;
    const recipient = { address: member.raftAddress, clusterId, receiverId: member.id };
    let installedIndex: number | undefined;
    try {
      await storage.snapshot.read(async (snapshot) => {
        await sendSnapshot(this.#parts, recipient, snapshot);
        installedIndex = snapshot.header.index;
      });
      world.log.info({ server: member.name, index: installedIndex }, "sent a snapshot");
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Damage) await this.mend(error, signal);
      else world.log.warn({ server: member.name, err: error }, "could not send a snapshot");
    }
    core.replicaFor(errand)?.snapshotEnded(installedIndex);
  }

  async #take(): Promise<void> {
    const { core, handle, world } = this.#parts;
    const { index, fedBytes } = this.#feed;
    this.#taking = true;
    this.#lastTry = { index, fedBytes, snapshotBytes: 0 };
    const header = {
      ...core.log.positionAt(index),
      commitTerm: core.term,
      members: core.log.membersAt(index),
    };
    handle.tell("capture");
    const slices = drawSlices(async () => {
      const slice = await handle.ask("nextSlice");
      this.#lastTry.snapshotBytes += slice?.byteLength ?? 0;
      return slice;
    });
    try {
      await this.#save({ header, slices });
      world.log.debug({ index, bytes: this.#lastTry.snapshotBytes }, "took a snapshot");
    } finally {
      this.#taking = false;
      this.#idle.notify();
    }
  }

  #save(snapshot: Snapshot): Promise<void> {
    const { core, storage, options } = this.#parts;
    const { header } = snapshot;
    return storage.snapshot.save(snapshot, () =>
      this.#parts.act(() => {
        core.snapshotSaved(header);
        core.trim(header.index - options.trailingEntries);
      }),
    );
  }
}
