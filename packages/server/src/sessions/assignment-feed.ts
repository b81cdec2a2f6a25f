// What one session has told its node, and what it has yet to.
import { DroverError, Notifier, pack } from "@drover/base";
import { type ReplicatedState, versionOf } from "@drover/fsm";
import { type Job, JobVersions, type Node, refTo, type RemoteTask } from "@drover/model";
import type { AssignmentUpdate, Standing } from "@drover/rpc";
import { positionOf } from "./admission.js";

const MOST_ORPHANS = 256;

export class AssignmentFeed {
  readonly #state: ReplicatedState;
  readonly #nodeId: string;
  readonly #epoch: number;
  readonly #packedJobs: WeakMap<Job, Uint8Array>;
  readonly #news = new Notifier();
  readonly #sent = new JobVersions();
  /** Undefined while the full list is owed. A slow reader costs one ID per allocation, however often it changes. */
  #changed: Set<string> | undefined;
  #owesStanding = false;
  #owesOrphans = false;

  /** Feeds share `packedJobs`, since one job goes to many nodes. */
  constructor(state: ReplicatedState, nodeId: string, packedJobs = new WeakMap<Job, Uint8Array>()) {
    this.#packedJobs = packedJobs;
    this.#state = state;
    this.#nodeId = nodeId;
    this.#epoch = state.history.epoch;
  }

  /** How many allocations it would tell of now. */
  get size(): number {
    return this.#changed?.size ?? this.#state.tables.allocations.count("node", this.#nodeId);
  }

  get isFull(): boolean {
    return this.#changed === undefined;
  }

  changed(allocationId: string): void {
    this.#changed?.add(allocationId);
    this.#news.notify();
  }

  nodeChanged(before: Node, after: Node): void {
    if (before.SchedulingEligibility === after.SchedulingEligibility && before.LastDrain === after.LastDrain)
      return;
    this.#owesStanding = true;
    this.#news.notify();
  }

  orphansChanged(): void {
    this.#owesOrphans = true;
    this.#news.notify();
  }

  replaced(): void {
    this.#changed = undefined;
    this.#news.notify();
  }

  /** Resolves once there is something to `take`. */
  news(signal: AbortSignal): Promise<void> {
    return this.#news.until(
      () => this.#changed?.size !== 0 || this.#owesStanding || this.#owesOrphans,
      signal,
    );
  }

  take(): AssignmentUpdate {
    const { tables, history } = this.#state;
    // The backup may not know the node, and may have other jobs under the versions that were sent.
    if (history.epoch !== this.#epoch)
      throw new DroverError("unavailable", "A snapshot has been restored, so the session must start again.");
    const Full = this.isFull;
    const ids = [...(this.#changed ?? this.#sent.allocationIds)];
    const node = Full || this.#owesStanding ? tables.nodes.get(this.#nodeId) : undefined;
    const orphans = Full || this.#owesOrphans ? tables.remoteTasks.by("orphanOn", this.#nodeId) : undefined;
    this.#changed = new Set();
    this.#owesOrphans = false;
    this.#owesStanding = false;

    const { allocations } = tables;
    const Allocations = Full
      ? allocations.by("node", this.#nodeId)
      : ids.flatMap((id) => allocations.get(id) ?? []);
    const Removed = ids.filter((id) => !allocations.get(id));
    const versions = new Map(Allocations.map((one) => [one.ID, versionOf(tables, one)]));
    const Jobs = [...new Set(versions.values())]
      .filter((job) => !this.#sent.get(refTo(job)))
      .map((job) => this.#packed(job));
    for (const [id, job] of versions) this.#sent.use(id, job);
    for (const id of Removed) this.#sent.release(id);
    return {
      AsOf: positionOf(this.#state),
      Full,
      Jobs,
      Allocations,
      Removed,
      ...(node && { Standing: standingOf(node) }),
      ...(orphans && { Orphans: { Tasks: orphans.sort(byPromise).slice(0, MOST_ORPHANS) } }),
    };
  }

  #packed(job: Job): Uint8Array {
    const bytes = this.#packedJobs.get(job) ?? new Uint8Array(pack(job));
    this.#packedJobs.set(job, bytes);
    return bytes;
  }
}

function standingOf({ SchedulingEligibility, Drain, LastDrain }: Node): Standing {
  return { Eligibility: SchedulingEligibility, Drain, DrainUpdatedAt: LastDrain?.UpdatedAt ?? "" };
}

/** Those that cannot be settled yet must not keep the rest waiting. */
function byPromise(a: RemoteTask, b: RemoteTask): number {
  return a.StartsUntil - b.StartsUntil || a.Problem.length - b.Problem.length;
}
