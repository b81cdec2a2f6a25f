// Which of a group's allocations would be better off elsewhere. A move must leave the group nearer to what its
// `spread` and `affinity` blocks ask, and the scheduler must itself score the new node above the old.
import { compareText, groupBy } from "@drover/base";
import type { Allocation, Job, TaskGroup } from "@drover/model";
import { Bidding, type Ground } from "../placement/bidding.js";
import type { Candidate } from "../placement/node-index.js";
import { meanScore } from "../placement/scorers.js";
import { type Spreading, spreadings } from "../placement/spread.js";

/** Sums of the same terms in another order differ by less. */
const LEAST_GAIN = 1e-9;
const WORK_PER_BID = 5;

export interface Move {
  readonly allocation: Allocation;
  readonly nodeId: string;
}

interface Home {
  readonly allocation: Allocation;
  readonly candidate: Candidate;
}

export class Mover {
  readonly #ground: Ground;
  readonly #bidding: Bidding;
  readonly #spreads: readonly Spreading[];
  readonly #movable: Set<Home>;

  /** What is on a node that takes nothing new is not its business. */
  constructor(job: Job, group: TaskGroup, allocations: readonly Allocation[], ground: Ground) {
    this.#ground = ground;
    this.#bidding = new Bidding(job, group, ground, []);
    this.#spreads = spreadings(job, group, ground.draft);
    const { find } = this.#bidding.shortlist;
    const inOrder = allocations.toSorted((a, b) => compareText(b.Name, a.Name));
    this.#movable = new Set(
      inOrder.flatMap((allocation) => {
        const candidate = find(allocation.NodeID);
        return candidate ? { allocation, candidate } : [];
      }),
    );
  }

  /** Makes the next in the draft, starting with the allocations that are worst off. */
  *next(): Generator<void, Move | undefined> {
    const { draft, effort } = this.#ground;
    const homes = [...groupBy(this.#movable, ({ candidate }) => candidate).values()].flatMap(
      ([first]) => first ?? [],
    );
    const worths = new Map(homes.map((home) => [home, this.#worthOf(home.candidate)]));
    /** By what a node is to the blocks: those that are worth more, once it has one allocation less. */
    const betterThan = new Map<string, Candidate[]>();
    for (const home of homes.sort((a, b) => (worths.get(a) ?? 0) - (worths.get(b) ?? 0))) {
      const restore = draft.remove(home.allocation);
      const likeness = this.#likenessOf(home.candidate);
      const better = betterThan.get(likeness) ?? this.#betterThan(home.candidate);
      betterThan.set(likeness, better);
      const move = better.length > 0 ? this.#moveTo(better, home) : undefined;
      if (move) return move;
      restore();
      if (effort.isPauseDue()) yield;
    }
    return undefined;
  }

  #betterThan(home: Candidate): Candidate[] {
    const { candidates } = this.#bidding.shortlist;
    const least = this.#worthOf(home) + LEAST_GAIN;
    this.#ground.effort.spend(candidates.length);
    return candidates.filter((one) => this.#worthOf(one) > least);
  }

  #moveTo(candidates: readonly Candidate[], home: Home): Move | undefined {
    const { demand, draft, group } = this.#bidding;
    this.#ground.effort.spend(candidates.length * WORK_PER_BID);
    const toBeat = (this.#scoreOf(home.candidate) ?? -Infinity) + LEAST_GAIN;
    const [best] = candidates
      .map((candidate) => ({
        candidate,
        worth: this.#worthOf(candidate),
        score: this.#scoreOf(candidate) ?? -Infinity,
      }))
      .filter(({ score }) => score > toBeat)
      .sort(
        (a, b) => b.worth - a.worth || b.score - a.score || a.candidate.site.hash - b.candidate.site.hash,
      );
    if (!best) return undefined;
    const { site, node } = best.candidate;
    draft.add(site, group.Name, demand.withPortsDrawn(draft.roomAt(site), () => 0).claim);
    this.#movable.delete(home);
    return { allocation: home.allocation, nodeId: node.ID };
  }

  /** The scheduler's. Undefined if the node cannot take one without evicting. */
  #scoreOf(candidate: Candidate): number | undefined {
    const { site } = candidate;
    const isOpen = this.#bidding.distinct.ofProperty(site) === undefined;
    const bid = isOpen ? this.#bidding.bid(candidate, "free room") : undefined;
    return (
      bid &&
      meanScore(
        bid.merit,
        this.#spreads.reduce((sum, { score }) => sum + score(site), 0),
      )
    );
  }

  #worthOf({ site, affinity }: Candidate): number {
    return this.#spreads.reduce((sum, { worth }) => sum + worth(site), affinity);
  }

  #likenessOf({ site, affinity }: Candidate): string {
    return JSON.stringify([affinity, ...this.#spreads.map(({ census }) => census.valueAt(site))]);
  }
}
