// The nodes as one job sees them while its plan is made. The shared index is left as it is.
import { type Allocation, isClientTerminal } from "@drover/model";
import type { Occupancy, Site } from "./occupancy.js";
import { type Claim, claimOf, freeing, type Room, taking } from "./room.js";

interface Presence {
  readonly room: Room;
  /** The group of each of the job's allocations that is to run there. */
  readonly groups: readonly string[];
}

export class Draft {
  readonly #nodes: Occupancy;
  readonly #presence = new Map<Site, Presence>();

  /** What the job has told to stop counts as free to it: the client starts nothing in its place too early. */
  constructor(nodes: Occupancy, allocations: readonly Allocation[]) {
    this.#nodes = nodes;
    for (const allocation of allocations) {
      const site = nodes.site(allocation.NodeID);
      if (!site || isClientTerminal(allocation)) continue;
      const { room, groups } = this.#at(site);
      this.#presence.set(site, { room, groups: [...groups, allocation.TaskGroup] });
      if (allocation.DesiredStatus !== "run") this.remove(allocation);
    }
  }

  roomAt(site: Site): Room {
    return this.#presence.get(site)?.room ?? site.room;
  }

  /** How many of the job's allocations are to run there: all, or those of one group. */
  countAt(site: Site, group?: string): number {
    const groups = this.#presence.get(site)?.groups;
    if (!groups || group === undefined) return groups?.length ?? 0;
    return groups.reduce((count, one) => count + Number(one === group), 0);
  }

  add(site: Site, group: string, claim: Claim): void {
    const { room, groups } = this.#at(site);
    this.#presence.set(site, { room: taking(room, claim), groups: [...groups, group] });
  }

  /** Frees a running allocation's share, and returns a way to take that back. */
  remove(allocation: Allocation): () => void {
    const site = this.#nodes.site(allocation.NodeID);
    if (!site || isClientTerminal(allocation)) return () => {};
    const before = this.#at(site);
    this.#presence.set(site, {
      room: freeing(before.room, claimOf(allocation.AllocatedResources)),
      groups: before.groups.toSpliced(before.groups.indexOf(allocation.TaskGroup), 1),
    });
    return () => void this.#presence.set(site, before);
  }

  #at(site: Site): Presence {
    return this.#presence.get(site) ?? { room: site.room, groups: [] };
  }
}
