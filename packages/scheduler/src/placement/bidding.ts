// What one node would offer one of a group's allocations.
import type { Random } from "@drover/base";
import type { Tables } from "@drover/fsm";
import { type Job, type SchedulerConfig, takesPlacements, type TaskGroup } from "@drover/model";
import { Demand } from "./demand.js";
import { type Distinctness, distinctness } from "./distinct.js";
import type { Draft } from "./draft.js";
import type { Effort } from "./effort.js";
import type { Market } from "./market.js";
import { needsOf } from "./needs.js";
import type { Candidate, NodeIndex, Shortlist } from "./node-index.js";
import { type Eviction, evictable, leastEviction } from "./preemption.js";
import type { Room } from "./room.js";
import { type Ask, meanScore, type Merit, meritOf, type Offer } from "./scorers.js";
import { type CsiNeed, volumeSharing } from "./volumes.js";

/** All that one plan is made on. */
export interface Ground {
  readonly tables: Tables;
  readonly config: SchedulerConfig;
  readonly nodes: NodeIndex;
  readonly draft: Draft;
  readonly random: Random;
  readonly effort: Effort;
}

/** How a node may make room. */
export type Means = "free room" | "eviction";

export interface Bid extends Offer {
  /** The node's room in the index at the time, which can change while the scheduler pauses. */
  readonly seen: Room;
  readonly merit: Merit;
  readonly eviction: Eviction | undefined;
}

export const NOWHERE: ReadonlySet<string> = new Set();
const NO_ALLOCATIONS: Ask["draft"] = { countAt: () => 0 };
const WORK_PER_TENANT = 5;

export class Bidding implements Ask {
  readonly group: TaskGroup;
  readonly draft: Draft;
  readonly algorithm: Ask["algorithm"];
  readonly demand: Demand;
  readonly distinct: Distinctness;
  /** Undefined if the group has no volumes. */
  readonly ofVolumes: ReturnType<typeof volumeSharing>;
  failedOn = NOWHERE;
  readonly #job: Job;
  readonly #ground: Ground;
  readonly #market: Market;

  constructor(job: Job, group: TaskGroup, ground: Ground, csiVolumes: readonly CsiNeed[]) {
    this.group = group;
    this.draft = ground.draft;
    this.algorithm = ground.config.SchedulerAlgorithm;
    this.demand = new Demand(group, ground.config);
    this.distinct = distinctness(job, group, ground.draft);
    this.ofVolumes = volumeSharing(job, group, csiVolumes, ground);
    this.#job = job;
    this.#ground = ground;
    const shape = [
      this.algorithm,
      group.EphemeralDisk.SizeMB,
      group.Networks,
      group.Tasks.map(({ Resources }) => Resources),
    ];
    this.#market = ground.nodes.market(needsOf(job, group, csiVolumes), shape);
  }

  get shortlist(): Shortlist {
    return this.#market.shortlist;
  }

  /** What the nodes would now bid, were it not for this job's own allocations and failures. */
  market(): Market {
    const { group, algorithm, demand } = this;
    const stranger = { group, algorithm, draft: NO_ALLOCATIONS, failedOn: NOWHERE };
    const asked = this.#market.refresh((candidate) => {
      const { room } = candidate.site;
      const grant = demand.on(room);
      return typeof grant === "string" ? grant : meanScore(meritOf({ candidate, room, grant }, stranger), 0);
    });
    this.#ground.effort.spend(asked);
    return this.#market;
  }

  /** Undefined if it cannot take one. */
  bid(candidate: Candidate, means: Means): Bid | undefined {
    const { site } = candidate;
    if (!takesPlacements(site.room.node) || this.distinct.ofHost(site) !== undefined) return undefined;
    if (this.ofVolumes?.(site) !== undefined) return undefined;
    const standing = this.draft.roomAt(site);
    const eviction = means === "eviction" ? this.#evictionFrom(standing) : undefined;
    if (means === "eviction" && !eviction) return undefined;
    const room = eviction?.room ?? standing;
    const grant = this.demand.on(room);
    if (typeof grant === "string") return undefined;
    const merit = meritOf({ candidate, room, grant }, this);
    return { candidate, room, grant, seen: site.room, merit, eviction };
  }

  #evictionFrom(room: Room): Eviction | undefined {
    const { tables, effort } = this.#ground;
    const neighbours = tables.allocations.by("node", room.node.ID);
    effort.spend(neighbours.length * WORK_PER_TENANT);
    return leastEviction(room, this.demand, evictable(this.#job, neighbours, this.#ground));
  }
}
