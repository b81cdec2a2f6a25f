// The room on every node, kept current from the change feed. An allocation holds its share until it
// is reported gone or is lost, and a plan in flight holds its placements until it is applied or refused.
import { groupBy, seededRandom } from "@drover/base";
import type { Changes, Tables } from "@drover/fsm";
import {
  type Allocation,
  allocationName,
  isClientTerminal,
  jobKey,
  type JobVersionRef,
  type Node,
  type Plan,
} from "@drover/model";
import { type Claim, claimOf, claimsIn, freeing, type Room, roomOn, taking } from "./room.js";

/** A node's place in the index, for as long as the node exists. */
export interface Site {
  readonly room: Room;
  /** 32 bits that follow from the node's ID, for breaking ties. */
  readonly hash: number;
}

export type Arrival = JobVersionRef & Pick<Allocation, "Name" | "TaskGroup" | "NodeID">;

const REMEMBERED_CHANGES = 256;

export class Occupancy {
  readonly #tables: Tables;
  readonly #sites = new Map<string, { room: Room; readonly hash: number }>();
  readonly #reserved = new Map<string, { nodeId: string; claim: Claim; plan: Plan }>();
  readonly #evicting = new Set<string>();
  /** The IDs of the nodes on which something was last taken or freed, in order. */
  readonly #journal: string[] = [];
  #revision = 0;
  /** By node. Few jobs ask, so it is made when one does. */
  #arrivals: Map<string, Arrival[]> | undefined;

  /** Given one that is current with the same tables, and has no plans in flight, it need not count the allocations again. */
  constructor(tables: Tables, twin?: Occupancy) {
    this.#tables = tables;
    if (twin) for (const [id, site] of twin.#sites) this.#sites.set(id, { ...site });
    else for (const node of tables.nodes.scan()) this.#setNode(node);
  }

  /** Moves whenever something is taken or freed. */
  get revision(): number {
    return this.#revision;
  }

  /** The IDs of the nodes on which that has happened since. Undefined if it was too long ago. */
  touchedSince(revision: number): string[] | undefined {
    const from = this.#journal.length - (this.#revision - revision);
    return from >= 0 ? this.#journal.slice(from) : undefined;
  }

  /** In no particular order. */
  get sites(): Iterable<Site> {
    return this.#sites.values();
  }

  site(nodeId: string): Site | undefined {
    return this.#sites.get(nodeId);
  }

  /** Whether a plan in flight evicts it. */
  isBeingEvicted(allocationId: string): boolean {
    return this.#evicting.has(allocationId);
  }

  /** What plans in flight place on a node. */
  arrivalsOn(nodeId: string): readonly Arrival[] {
    this.#arrivals ??= groupBy([...this.#inFlight()], ({ NodeID }) => NodeID);
    return this.#arrivals.get(nodeId) ?? [];
  }

  changed({ nodes, allocations }: Changes): void {
    this.#arrivals = undefined;
    for (const { before, after } of nodes) {
      if (after) this.#setNode(after);
      else if (before) this.#sites.delete(before.ID);
    }
    for (const { before, after } of allocations) {
      if (holdsRoom(before) && !holdsRoom(after)) this.#count(before, freeing);
      else if (!before && holdsRoom(after) && !this.#reserved.delete(after.ID)) this.#count(after, taking);
    }
  }

  reserve(plan: Plan): void {
    this.#arrivals = undefined;
    for (const { placement, claim } of claimsIn(plan.Placements)) {
      this.#reserved.set(placement.ID, { nodeId: placement.NodeID, claim, plan });
      this.#adjust(placement.NodeID, claim, taking);
      for (const id of placement.Preempts) this.#evicting.add(id);
    }
  }

  /** Gives back whatever the plan reserved and did not come to place, and tells whether there was any. */
  release({ Placements }: Plan): boolean {
    this.#arrivals = undefined;
    const before = this.#reserved.size;
    for (const { ID, Preempts } of Placements.flatMap(({ Allocations }) => Allocations)) {
      const reservation = this.#reserved.get(ID);
      if (reservation) this.#adjust(reservation.nodeId, reservation.claim, freeing);
      this.#reserved.delete(ID);
      for (const id of Preempts) this.#evicting.delete(id);
    }
    return this.#reserved.size < before;
  }

  *#inFlight(): Iterable<Arrival> {
    for (const plan of new Set([...this.#reserved.values()].map((one) => one.plan))) {
      const head = this.#tables.jobs.get(jobKey(plan));
      if (!head) continue;
      for (const { TaskGroup, JobVersion, Allocations } of plan.Placements)
        for (const { ID, Index, NodeID } of Allocations)
          if (this.#reserved.has(ID))
            yield {
              ...head,
              JobVersion,
              TaskGroup,
              NodeID,
              Name: allocationName(head.JobID, TaskGroup, Index),
            };
    }
  }

  #setNode(node: Node): void {
    const site = this.#sites.get(node.ID);
    if (site) site.room = roomOn(node, site.room.used);
    else this.#addSite(node);
  }

  /** Even a new node may hold something: it may have been purged, and have registered again. */
  #addSite(node: Node): void {
    this.#sites.set(node.ID, { room: roomOn(node), hash: (seededRandom(node.ID).float() * 2 ** 32) | 0 });
    for (const allocation of this.#tables.allocations.unordered("node", node.ID))
      if (holdsRoom(allocation)) this.#count(allocation, taking);
    for (const { nodeId, claim } of this.#reserved.values())
      if (nodeId === node.ID) this.#adjust(nodeId, claim, taking);
  }

  #count({ NodeID, AllocatedResources }: Allocation, change: typeof taking): void {
    this.#adjust(NodeID, claimOf(AllocatedResources), change);
  }

  #adjust(nodeId: string, claim: Claim, change: typeof taking): void {
    const site = this.#sites.get(nodeId);
    if (!site) return;
    site.room = change(site.room, claim);
    this.#revision++;
    if (this.#journal.push(nodeId) > 2 * REMEMBERED_CHANGES) this.#journal.splice(0, REMEMBERED_CHANGES);
  }
}

function holdsRoom(allocation: Allocation | undefined): allocation is Allocation {
  return allocation !== undefined && !isClientTerminal(allocation);
}
