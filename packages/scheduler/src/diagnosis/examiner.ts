// All that keeps one of a group's allocations off a node. Whether something does is for the scheduler's own
// filters to say: this only puts their verdicts into words.
import { counted, quote } from "@drover/base";
import type { CauseKind, Condition, Job, Node, Objection, TaskGroup } from "@drover/model";
import { Demand } from "../placement/demand.js";
import { type Distinctness, distinctness } from "../placement/distinct.js";
import type { Draft } from "../placement/draft.js";
import { type Requirement, requirementsOf } from "../placement/filters.js";
import { needsOf } from "../placement/needs.js";
import type { Site } from "../placement/occupancy.js";
import { NO_DEVICES_FREE, type Room } from "../placement/room.js";
import { csiNeedsOf, volumeSharing } from "../placement/volumes.js";
import type { Brief } from "../plans/schedule.js";

const AMOUNTS = { cpu: "cpuMhz", memory: "memoryMiB", disk: "diskMiB" } as const;

export interface Shortcoming extends Objection {
  /** Set for what is counted out. */
  readonly amount?: { readonly wanted: number; readonly free: number };
  readonly constraint?: Condition | undefined;
}

export class Examiner {
  readonly #group: TaskGroup;
  readonly #draft: Draft;
  readonly #demand: Demand;
  readonly #requirements: readonly Requirement[];
  readonly #distinct: Distinctness;
  readonly #ofVolumes: ReturnType<typeof volumeSharing>;

  /** `index` is the allocation's, for volumes of its own. */
  constructor(job: Job, group: TaskGroup, index: number, ground: Brief & { readonly draft: Draft }) {
    const volumes = csiNeedsOf(ground.tables, job, group, index);
    this.#group = group;
    this.#draft = ground.draft;
    this.#demand = new Demand(group, ground.config);
    this.#requirements = requirementsOf(needsOf(job, group, volumes));
    this.#distinct = distinctness(job, group, ground.draft);
    this.#ofVolumes = volumeSharing(job, group, volumes, ground);
  }

  /** In the order in which the scheduler comes upon them. */
  examine(site: Site): Shortcoming[] {
    const { node } = site.room;
    const unmet = this.#requirements.flatMap((one) => unmetBy(node, one) ?? []);
    const sharing = unmet.some(({ Kind }) => Kind === "volume") ? undefined : this.#ofVolumes?.(site);
    return [
      ...unmet,
      ...this.#crowding(site),
      ...(sharing
        ? [{ Kind: "volume" as const, Wanted: "its volumes", Actual: "", Description: sharing }]
        : []),
      ...this.#lacks(this.#draft.roomAt(site)),
    ];
  }

  *#crowding(site: Site): Iterable<Shortcoming> {
    if (this.#distinct.ofHost(site) !== undefined) {
      const own = this.#draft.countAt(site);
      yield having("distinct", "distinct_hosts", `${counted(own, "allocation")} of the job`);
    }
    const property = this.#distinct.ofProperty(site);
    if (property !== undefined)
      yield having(
        "distinct",
        "distinct_property",
        property.replace("distinct_property: ", "").replace(/^missing/, "no"),
      );
  }

  /** The scheduler names only what runs out first, so it is asked again with no end of that. */
  *#lacks(given: Room): Iterable<Shortcoming> {
    const wanted = this.#demand.amountsOn(given);
    for (let room = given; ;) {
      const lack = this.#demand.on(room);
      if (typeof lack !== "string") return;
      if (lack !== "cpu" && lack !== "memory" && lack !== "disk") {
        yield this.#lackOfHardware(lack, room);
        return;
      }
      const key = AMOUNTS[lack];
      yield short(lack, wanted[key], room.capacity[key] - room.used[key]);
      room = { ...room, capacity: { ...room.capacity, [key]: Infinity } };
    }
  }

  #lackOfHardware(lack: string, { capacity, used }: Room): Shortcoming {
    if (lack === NO_DEVICES_FREE) return having("device", "a free device", "too few");
    if (lack === "cores") {
      const wanted = this.#group.Tasks.reduce((sum, { Resources }) => sum + Resources.Cores, 0);
      return short("cores", wanted, capacity.cores.filter((core) => !used.cores.includes(core)).length);
    }
    const [, label, port] = /collision (.*)=(\d+)$/s.exec(lack) ?? [];
    return label === undefined
      ? having("port", "a dynamic port", "none free")
      : having("port", `port ${port} (${quote(label)})`, "it taken or reserved");
  }
}

function unmetBy(
  node: Node,
  { kind, objection, wanted, actual, constraint }: Requirement,
): Shortcoming | undefined {
  const reason = objection(node);
  if (reason === undefined) return undefined;
  const said = actual
    ? having(kind, wanted, actual(node))
    : { Kind: kind, Wanted: wanted, Actual: "", Description: reason };
  return { constraint, ...said };
}

function having(Kind: CauseKind, Wanted: string, Actual: string): Objection {
  return { Kind, Wanted, Actual, Description: `${Wanted} is wanted; it has ${Actual}` };
}

function short(kind: CauseKind, wanted: number, left: number): Shortcoming {
  const free = Math.max(0, left);
  return { amount: { wanted, free }, ...having(kind, `${kind} ${wanted}`, `${free} free`) };
}

/** How far a node is from taking it. A whole one stands for a requirement that it fails. */
export function distanceOf(shortcomings: readonly Shortcoming[]): number {
  return shortcomings.reduce((sum, { amount }) => sum + (amount ? 1 - amount.free / amount.wanted : 1), 0);
}
