// What the latest log entries changed, kept for those who read the event stream. It holds references to rows and
// renders nothing, so a write pays for little more than one small record. All readers share it, and it never waits
// for one: whatever they do, its weight is bounded.
import { DroverError, Notifier } from "@drover/base";
import { type Cause, type Change, type Changes, type JobHead, type ReplicatedState } from "@drover/fsm";
import { type Job, jobVersionKey, refTo } from "@drover/model";

/** An entry weighs 1 for each row that it changed, and 1 for each KiB of its own size. */
export const MOST_WEIGHT = 50_000;
/** Less, so that a reader who asks for all that there is has time to catch up. */
const MOST_REPLAYED_WEIGHT = MOST_WEIGHT / 2;

export interface JobChange extends Change<JobHead> {
  /** Found at once, as it may be gone by the time that anybody asks. */
  readonly version: Job;
}

/** Those whose changes are kept as they are. */
const TABLES = ["evaluations", "deployments", "allocations", "services", "nodes", "nodePools"] as const;
const ACL_TABLES = ["aclTokens", "aclPolicies", "aclRoles", "authMethods", "bindingRules"] as const;
const STORAGE_TABLES = ["csiPlugins", "csiVolumes", "volumeClaims", "hostVolumes"] as const;

export interface Batch extends Pick<Changes, (typeof TABLES)[number]> {
  readonly index: number;
  readonly command: Cause["type"];
  readonly weight: number;
  readonly jobs: readonly JobChange[];
  /** Few entries have any. */
  readonly acl: Pick<Changes, (typeof ACL_TABLES)[number]> | undefined;
  readonly storage: Pick<Changes, (typeof STORAGE_TABLES)[number]> | undefined;
}

export interface Reader {
  /** Undefined once it has caught up. Throws if it can no longer be given every batch. */
  next(): Batch | undefined;
  close(): void;
}

interface Place {
  /** The number of the batch that a reader is to have next. */
  at: number;
  isReplaced: boolean;
}

export class EventBuffer {
  /** Told whenever a reader's `next` may have news. */
  readonly news = new Notifier();
  readonly #state: ReplicatedState;
  readonly #replayedBatches: number;
  /** By number, from `#first` up to but not including `#end`. */
  readonly #batches = new Map<number, Batch>();
  readonly #places = new Set<Place>();
  #first = 0;
  #end = 0;
  #weight = 0;

  constructor(state: ReplicatedState, replayedBatches: number) {
    this.#state = state;
    this.#replayedBatches = replayedBatches;
  }

  get weight(): number {
    return this.#weight;
  }

  changed(changes: Changes, { type, bytes }: Cause): void {
    const { evaluations, deployments, allocations, services, nodes, nodePools } = changes;
    // To users, a secret under another key is the same secret.
    const aclRows = type === "aclToken.reseal" ? 0 : rowsIn(changes, ACL_TABLES);
    const storageRows = rowsIn(changes, STORAGE_TABLES);
    const rows = changes.jobs.length + rowsIn(changes, TABLES) + aclRows + storageRows;
    if (rows === 0) return;
    const jobs = changes.jobs.flatMap((change) => this.#withVersion(change, changes));
    const weight = rows + (bytes >> 10);
    const { index } = this.#state;
    this.#batches.set(this.#end++, {
      index,
      command: type,
      weight,
      jobs,
      evaluations,
      deployments,
      allocations,
      services,
      nodes,
      nodePools,
      acl: aclRows > 0 ? changes : undefined,
      storage: storageRows > 0 ? changes : undefined,
    });
    this.#weight += weight;
    this.#trim();
    this.news.notify();
  }

  /** No events lead from the old state to the new, so every stream ends. */
  replaced(): void {
    for (const place of this.#places) place.isReplaced = true;
    this.#places.clear();
    while (this.#first < this.#end) this.#dropOldest();
    this.news.notify();
  }

  /** Starts at the oldest batch on offer that is not before `index`, or else with the next to come. */
  open(index: number): Reader {
    const place: Place = { at: this.#end, isReplaced: false };
    for (let weight = 0; this.#end - place.at < this.#replayedBatches; place.at--) {
      const earlier = this.#batches.get(place.at - 1);
      if (!earlier || earlier.index < index || (weight += earlier.weight) > MOST_REPLAYED_WEIGHT) break;
    }
    this.#places.add(place);
    return { next: () => this.#next(place), close: () => void this.#places.delete(place) };
  }

  #next(place: Place): Batch | undefined {
    if (place.isReplaced)
      throw new DroverError(
        "conflict",
        "The server's state was replaced by a snapshot. Read it afresh, and subscribe again.",
      );
    if (place.at < this.#first)
      throw new DroverError(
        "conflict",
        "The stream was read too slowly, and events were lost. Subscribe again.",
      );
    return place.at < this.#end ? this.#batches.get(place.at++) : undefined;
  }

  #withVersion({ before, after }: Change<JobHead>, { jobVersions }: Changes): JobChange[] {
    const key = jobVersionKey((after ?? before) as JobHead);
    const version =
      this.#state.tables.jobVersions.peek(key) ??
      jobVersions.find((gone) => gone.before && jobVersionKey(refTo(gone.before)) === key)?.before;
    return version ? [{ before, after, version }] : [];
  }

  /** Keeps what may be replayed, and as far as the weight allows, what a reader has yet to come to. */
  #trim(): void {
    while (this.#weight > MOST_WEIGHT && this.#end - this.#first > 1) this.#dropOldest();
    let wanted = this.#end - this.#replayedBatches;
    for (const { at } of this.#places) if (at >= this.#first) wanted = Math.min(wanted, at);
    while (this.#first < wanted) this.#dropOldest();
  }

  #dropOldest(): void {
    this.#weight -= (this.#batches.get(this.#first) as Batch).weight;
    this.#batches.delete(this.#first++);
  }
}

function rowsIn(changes: Changes, tables: readonly (keyof Changes)[]): number {
  return tables.reduce((sum, table) => sum + changes[table].length, 0);
}
