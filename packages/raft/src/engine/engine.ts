// Does what the core asks. Events only change the core; the work that follows is done once per turn of the
// event loop, so all that arrived together shares one write and one message, and nothing waits for a timer.
import { type Cancel, DroverError, Notifier, sleep, unlessAborted, untilAborted } from "@drover/base";
import type { RaftStatus } from "../contract.js";
import type { Errand } from "../core/context.js";
import { Core, type Write } from "../core/core.js";
import { Damage } from "../storage/format.js";
import { diverged } from "../storage/storage.js";
import { unpackParcel } from "../thread/parcel.js";
import type { EngineSide } from "../thread/sides.js";
import { Cluster } from "./cluster.js";
import { Feed } from "./feed.js";
import { LogMeter } from "./log-meter.js";
import type { Parts } from "./parts.js";
import { Petitions } from "./petitions.js";
import { Proposals } from "./proposals.js";
import { Snapshots } from "./snapshots.js";
import { logChange, statusOf } from "./status.js";

export class Engine {
  readonly #parts: Parts;
  readonly #proposals: Proposals;
  readonly #feed: Feed;
  readonly #snapshots: Snapshots;
  readonly #cluster: Cluster;
  readonly #stepped = new Notifier();
  #status: RaftStatus | undefined;
  #running = false;
  #stepDue = false;
  #alarm: { readonly atMs: number; readonly cancel: Cancel } | undefined;

  constructor(given: Omit<Parts, "core" | "meter" | "act" | "spawn">) {
    const { world, storage, tuning, scope } = given;
    const { id, term, votedFor } = storage.state.synced;
    const nowMs = (): number => world.clock.monotonicMs();
    const core = new Core({
      id,
      log: storage.log,
      vote: { term, votedFor },
      tuning,
      random: world.random,
      nowMs,
    });
    this.#parts = {
      ...given,
      core,
      meter: new LogMeter(world.clock),
      act: (change) => {
        this.#guard(change);
        this.#wake();
      },
      spawn: (name, work) => scope.spawn(name, (signal) => work(signal).then(() => this.#wake())),
    };
    this.#proposals = new Proposals(this.#parts);
    this.#feed = new Feed(this.#parts, this.#proposals);
    this.#cluster = new Cluster(this.#parts);
    this.#snapshots = new Snapshots(this.#parts, this.#feed, this.#cluster.mesh);
  }

  get side(): EngineSide {
    const { core, storage, meter, scope } = this.#parts;
    const petitions = new Petitions(this.#parts, this.#stepped);
    return {
      propose: (parcel) => this.#parts.act(() => this.#proposals.add(unpackParcel(parcel))),
      applied: (progress) => this.#parts.act(() => this.#feed.applied(progress)),
      nextSlice: () => this.#feed.nextSlice(),
      readIndex: () => this.#readIndex(),
      transferLeadership: () => this.#transferLeadership(),
      appoint: (id) => petitions.appoint(id),
      remove: (id) => petitions.remove(id),
      join: (addresses) => this.#cluster.join(addresses),
      setAutopilot: (policy) => void (core.policy = policy),
      rootKey: (clusterId) => storage.keystore.find(clusterId),
      takeMeasures: async () => ({ ...meter.take(), fileBytes: await storage.disk.logBytes() }),
      report: () => ({
        lastIndex: core.log.lastIndex,
        commitIndex: core.log.commitIndex,
        snapshotIndex: storage.snapshot.index,
        reachable: [core.id, ...this.#othersReached.map(({ id }) => id)],
        health: core.leader?.autopilot.health,
      }),
      stop: () => scope.close(),
    };
  }

  /** Runs until the scope closes. */
  async run(): Promise<void> {
    const { network, options, storage, handle, scope } = this.#parts;
    if (storage.snapshot.index > 0) await this.#feed.restore();
    const listener = await network.listen(options.bindAddress, [
      ...this.#cluster.endpoints,
      this.#snapshots.endpoint,
    ]);
    try {
      this.#running = true;
      this.#step();
      handle.tell("started");
      scope.spawn("discovery", (signal) => this.#cluster.discover(signal));
      scope.spawn("left out", (signal) => this.#cluster.seekLeftOut(signal));
      scope.spawn("pings", (signal) => this.#ping(signal));
      scope.spawn("upkeep", (signal) => this.#upkeep(signal));
      await untilAborted(scope.signal);
    } finally {
      this.#alarm?.cancel();
      listener.close();
    }
    await this.#settle();
  }

  get #othersReached(): RaftStatus["members"] {
    const { core } = this.#parts;
    return core.log.membership.members.filter(({ id }) => id !== core.id && this.#cluster.mesh.reaches(id));
  }

  #guard(work: () => void): void {
    const { scope } = this.#parts;
    if (scope.signal.aborted) return;
    try {
      work();
    } catch (error) {
      // At once, and not only when the scope hears of it: nothing may act on a core that is broken.
      this.#running = false;
      scope.spawn("raft", () => Promise.reject(error));
    }
  }

  #wake(): void {
    if (this.#stepDue) return;
    this.#stepDue = true;
    this.#parts.world.clock.soon(() => {
      this.#stepDue = false;
      if (this.#running) this.#guard(() => this.#step());
    });
  }

  #step(): void {
    const { core } = this.#parts;
    if (core.hasDiverged) return this.#giveUp();
    this.#cluster.introduceToNewLeader();
    const { write, messages, errands, wakeAtMs } = core.takeWork();

    for (const message of messages) this.#cluster.mesh.send(message.to, message);
    if (write) this.#parts.spawn("write", () => this.#write(write));
    for (const errand of errands)
      this.#parts.spawn(errand.type, (signal) =>
        errand.type === "load" ? this.#load(errand, signal) : this.#snapshots.send(errand, signal),
      );
    // After the write has begun: waking the other thread can cost this one its core.
    this.#feed.advance();
    // The status goes first, so that whoever retries a failed proposal knows that the leader has changed.
    this.#publishStatus();
    this.#proposals.abandonStale();
    this.#snapshots.takeIfDue();
    this.#setAlarm(wakeAtMs);
    this.#stepped.notify();
  }

  /** The state machine cannot be rewound, so the repair is left to the next start. */
  #giveUp(): void {
    const { storage } = this.#parts;
    this.#running = false;
    this.#parts.spawn("divergence", async () => {
      await storage.state.update(() => ({ hasDiverged: true }));
      throw diverged(storage.disk);
    });
  }

  async #write(write: Write): Promise<void> {
    const { core, storage, meter } = this.#parts;
    if ("vote" in write) await storage.state.update(() => write.vote);
    else {
      const sinceMs = meter.nowMs;
      await storage.entries.write(write.log);
      meter.wrote(write.log.entries, sinceMs);
    }
    core.written();
  }

  async #load(errand: Errand & { type: "load" }, signal: AbortSignal): Promise<void> {
    const { core, storage, meter, tuning } = this.#parts;
    const entries = await meter
      .reading(storage.entries.read(errand.from, errand.to, tuning.batchBytes))
      .catch(async (error: unknown) => {
        // Entries may be trimmed during the read, or replaced once the term is over.
        if (!core.replicaFor(errand) || errand.from <= core.log.base.index) return [];
        // A snapshot can stand in only for entries that have been applied.
        if (!(error instanceof Damage) || errand.from > this.#feed.index) throw error;
        await this.#snapshots.mend(error, signal);
        return [];
      });
    core.replicaFor(errand)?.loaded(entries);
  }

  #publishStatus(): void {
    const { core, handle, world } = this.#parts;
    const status = statusOf(this.#parts, this.#feed.index, this.#status);
    if (status === this.#status) return;
    logChange(world.log, this.#status, status, core.resignation);
    if (status.members !== this.#status?.members) this.#parts.spawn("contacts", () => this.#noteContacts());
    this.#status = status;
    handle.tell("status", status);
    this.#cluster.redial();
    if (core.leader) this.#wake();
  }

  /** An alarm that rings early does no harm, so one is moved only to an earlier time. */
  #setAlarm(atMs: number): void {
    if (this.#alarm && this.#alarm.atMs <= atMs) return;
    const { clock } = this.#parts.world;
    this.#alarm?.cancel();
    const cancel = clock.after(Math.ceil(atMs - clock.monotonicMs()), () => {
      this.#alarm = undefined;
      this.#wake();
    });
    this.#alarm = { atMs, cancel };
  }

  #readIndex(): Promise<number> {
    return new Promise((resolve, reject) => {
      const answer = (index: number | undefined): void =>
        index === undefined ? reject(new DroverError("unavailable", "No cluster leader")) : resolve(index);
      this.#parts.act(() => this.#parts.core.read(answer));
    });
  }

  /** Waits for the heir to win, too: it may need this server's vote. */
  async #transferLeadership(): Promise<void> {
    const { core, world, tuning, scope } = this.#parts;
    if (!core.leader || !this.#othersReached.some(({ voter }) => voter)) return;
    this.#parts.act(() => core.leader?.startTransfer());
    const untilMs = world.clock.monotonicMs() + 2 * tuning.electionMs;
    const over = (): boolean =>
      core.leader
        ? !core.leader.transferring
        : core.leaderId !== undefined || world.clock.monotonicMs() >= untilMs;
    await this.#stepped.until(over, scope.signal);
  }

  /** A thread that hangs proposes nothing, so no entry would be left waiting to show it. */
  async #ping(signal: AbortSignal): Promise<never> {
    const { core, handle, world, tuning } = this.#parts;
    for (;;) {
      await sleep(world.clock, tuning.stallMs / 5, signal);
      core.pings.sent++;
      core.longestPauseMs = await unlessAborted(handle.ask("ping"), signal);
      core.pings.answered++;
    }
  }

  async #upkeep(signal: AbortSignal): Promise<never> {
    const { storage, world, tuning } = this.#parts;
    for (let reclaimedIndex = 0; ;) {
      await sleep(world.clock, tuning.upkeepMs, signal);
      this.#cluster.introduce();
      await this.#settle();
      const { index } = storage.entries.base;
      if (index > reclaimedIndex) await storage.entries.reclaim();
      reclaimedIndex = index;
    }
  }

  /** For a start at which the log cannot be read. */
  #noteContacts(): Promise<void> {
    const { core, storage } = this.#parts;
    const { members } = core.log.membership;
    const contacts = members.filter(({ id }) => id !== core.id).map(({ raftAddress }) => raftAddress);
    return storage.state.update((state) =>
      members.length > 0 && contacts.join() !== state.contacts.join() ? { contacts } : undefined,
    );
  }

  /** Records how far the log has come, so that the next start notices if it has lost its end. */
  #settle(): Promise<void> {
    const { core, storage } = this.#parts;
    const settledIndex = Math.min(core.log.commitIndex, core.log.syncedIndex);
    return storage.state.update((state) =>
      settledIndex > state.settledIndex ? { settledIndex } : undefined,
    );
  }
}
