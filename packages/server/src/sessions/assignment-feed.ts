// What one session has told its node, and what it has yet to.
import { Notifier, pack } from "@drover/base";
import { type ReplicatedState, versionOf } from "@drover/fsm";
import { type Allocation, jobVersionKey } from "@drover/model";
import type { AssignmentUpdate } from "@drover/rpc";

export class AssignmentFeed {
  readonly #state: ReplicatedState;
  readonly #nodeId: string;
  readonly #news = new Notifier();
  /** The job version of each allocation that has been sent, and how many refer to each version. */
  readonly #sent = new Map<string, string>();
  readonly #users = new Map<string, number>();
  /** Undefined while the full list is owed. A slow reader costs one ID per allocation, however often it changes. */
  #changed: Set<string> | undefined;

  constructor(state: ReplicatedState, nodeId: string) {
    this.#state = state;
    this.#nodeId = nodeId;
  }

  changed(allocationId: string): void {
    this.#changed?.add(allocationId);
    this.#news.notify();
  }

  replaced(): void {
    this.#changed = undefined;
    this.#news.notify();
  }

  async next(signal: AbortSignal): Promise<AssignmentUpdate> {
    await this.#news.until(() => this.#changed?.size !== 0, signal);
    const { tables, index } = this.#state;
    const Full = this.#changed === undefined;
    const ids = [...(this.#changed ?? this.#sent.keys())];
    this.#changed = new Set();

    const { allocations } = tables;
    const Allocations = Full
      ? allocations.by("node", this.#nodeId)
      : ids.flatMap((id) => allocations.get(id) ?? []);
    const Removed = ids.filter((id) => !allocations.get(id));
    const unsent = new Map(Allocations.map((one) => [jobVersionKey(one), one]));
    const Jobs = [...unsent].flatMap(([key, one]) =>
      this.#users.has(key) ? [] : [pack(versionOf(tables, one))],
    );
    for (const allocation of Allocations) this.#note(allocation.ID, allocation);
    for (const id of Removed) this.#note(id, undefined);
    return { Index: index, Full, Jobs, Allocations, Removed };
  }

  #note(id: string, allocation: Allocation | undefined): void {
    const [was, is] = [this.#sent.get(id), allocation && jobVersionKey(allocation)];
    if (is === undefined) this.#sent.delete(id);
    else this.#sent.set(id, is);
    if (is !== undefined) this.#count(is, 1);
    if (was !== undefined) this.#count(was, -1);
  }

  #count(version: string, step: number): void {
    const users = (this.#users.get(version) ?? 0) + step;
    if (users > 0) this.#users.set(version, users);
    else this.#users.delete(version);
  }
}
