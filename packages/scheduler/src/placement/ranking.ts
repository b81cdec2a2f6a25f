// Keeps the nodes that can take an allocation in order, so that each placement finds the best of all
// without looking at them all.
import { Heap } from "@drover/base";
import type { Bid, Ground } from "./bidding.js";
import type { Effort } from "./effort.js";
import { Lottery } from "./lottery.js";
import type { Quote } from "./market.js";
import type { Candidate } from "./node-index.js";
import type { Site } from "./occupancy.js";
import { meanScore } from "./scorers.js";
import type { Strata } from "./strata.js";

/** What changes for a whole stratum at once. */
export interface Standing {
  readonly isOpen: (site: Site) => boolean;
  readonly spreadAt: (site: Site) => number;
}

interface Tier {
  readonly stratum: string;
  /** By the number of terms, from 1: only means of equally many keep their order as a spread is added. */
  readonly heaps: (Heap<Bid> | undefined)[];
}

export class Ranking {
  readonly #strata: Strata;
  readonly #standing: Standing;
  readonly #effort: Effort;
  readonly #tiers = new Map<string, Tier>();
  /** By position. Any other bid of that node is void, and is dropped when it comes to the top. */
  readonly #current = new Map<number, Bid | undefined>();
  readonly #lottery: Lottery;
  readonly #quotes: Iterator<Quote, undefined>;
  readonly #byMerit = (a: Bid, b: Bid): number =>
    byHarm(a, b) || b.merit.sum - a.merit.sum || this.#lottery.compare(a, b);
  #nextQuote: Quote | undefined;

  /** `quotes` stand for the nodes that have not been asked to bid, and must be what they would bid. */
  constructor(strata: Strata, standing: Standing, quotes: readonly Quote[], { effort, random }: Ground) {
    this.#lottery = new Lottery(random);
    this.#quotes = this.#lottery.inTurn(quotes);
    this.#nextQuote = this.#quotes.next().value;
    this.#strata = strata;
    this.#standing = standing;
    this.#effort = effort;
  }

  /** Replaces a node's bid. */
  set(position: number, bid: Bid | undefined): void {
    this.#effort.spend(1);
    this.#current.set(position, bid);
    if (!bid) return;
    const stratum = this.#strata.of(bid.candidate.site);
    let tier = this.#tiers.get(stratum);
    if (!tier) this.#tiers.set(stratum, (tier = { stratum, heaps: [] }));
    (tier.heaps[bid.merit.terms - 1] ??= new Heap(this.#byMerit)).push(bid);
  }

  /** Enters a node's bid again, as its stratum has changed. */
  move(position: number): void {
    const bid = this.#current.get(position);
    if (bid) this.set(position, { ...bid });
  }

  best(): Bid | undefined {
    let best: Bid | undefined;
    let bestScore = 0;
    for (const { stratum, heaps } of this.#tiers.values()) {
      let isEmpty = true;
      let spread: number | undefined;
      for (const heap of heaps) {
        const bid = heap && this.#topOf(heap);
        if (!bid) continue;
        isEmpty = false;
        if (spread === undefined && !this.#standing.isOpen(bid.candidate.site)) break;
        const score = meanScore(bid.merit, (spread ??= this.#standing.spreadAt(bid.candidate.site)));
        if (best && (byHarm(bid, best) || bestScore - score || this.#lottery.compare(bid, best)) >= 0)
          continue;
        best = bid;
        bestScore = score;
      }
      if (isEmpty) this.#tiers.delete(stratum);
    }
    return best;
  }

  /** The best node that has not been asked, if it would beat this bid. */
  challenger(bid: Bid | undefined): Candidate | undefined {
    let next = this.#nextQuote;
    while (next && this.#current.has(next.candidate.position))
      next = this.#nextQuote = this.#quotes.next().value;
    if (!next || !bid) return next?.candidate;
    return (meanScore(bid.merit, 0) - next.score || this.#lottery.compare(next, bid)) < 0
      ? next.candidate
      : undefined;
  }

  #topOf(heap: Heap<Bid>): Bid | undefined {
    this.#effort.spend(1);
    for (let top = heap.peek(); top; top = heap.peek()) {
      if (this.#current.get(top.candidate.position) === top) return top;
      heap.pop();
    }
    return undefined;
  }
}

function byHarm({ eviction: a }: Bid, { eviction: b }: Bid): number {
  return a && b ? a.highestPriority - b.highestPriority || a.count - b.count : 0;
}
