// Picks nodes for one group's allocations, each time the best of all. A node bids once it may be the best, and again
// only when something changes on it, so many placements cost little more than one.
import { randomBelow } from "@drover/base";
import {
  type AllocatedResources,
  type Job,
  type Placement,
  type PlacementMetrics,
  type RunnerUp,
  runsOnEveryNode,
  type TaskGroup,
} from "@drover/model";
import { type Bid, Bidding, type Ground, type Means, NOWHERE } from "./bidding.js";
import type { Census } from "./census.js";
import type { Failures } from "./failures.js";
import type { Candidate, Shortlist } from "./node-index.js";
import { Ranking, type Standing } from "./ranking.js";
import { explainScore } from "./scorers.js";
import { spreadings } from "./spread.js";
import { Strata } from "./strata.js";
import { Tally } from "./tally.js";
import type { CsiNeed } from "./volumes.js";

export type Choice = Pick<Placement, "NodeID" | "Ports" | "Resources" | "Preempts" | "Score" | "RunnersUp">;

const NONE: readonly never[] = [];
const RUNNERS_UP = 4;
/** A large group would otherwise spend most of its plan, and of its memory, on scores. */
const PLACEMENTS_WITH_RUNNERS_UP = 10;

export class Placer {
  /** What is the same on every node. */
  readonly resources: AllocatedResources;
  /** How the nodes fared before anything was placed. */
  readonly metrics: PlacementMetrics;
  readonly #ground: Ground;
  readonly #bidding: Bidding;
  readonly #shortlist: Shortlist;
  readonly #strata: Strata;
  readonly #standing: Standing;
  readonly #rankings = new Map<Means, Ranking>();
  #placed = 0;

  constructor(job: Job, group: TaskGroup, ground: Ground, csiVolumes: readonly CsiNeed[] = []) {
    this.#ground = ground;
    this.#bidding = new Bidding(job, group, ground, csiVolumes);
    this.#shortlist = this.#bidding.shortlist;
    const { demand, distinct } = this.#bidding;
    const spreads = spreadings(job, group, ground.draft);
    const censuses = (hasTargets: boolean): Census[] =>
      spreads.filter((one) => one.hasTargets === hasTargets).map(({ census }) => census);
    this.#strata = new Strata(
      this.#shortlist.candidates,
      [...distinct.censuses, ...censuses(false)],
      censuses(true),
    );
    this.#standing = {
      isOpen: (site) => distinct.ofProperty(site) === undefined,
      spreadAt: (site) => spreads.reduce((sum, { score }) => sum + score(site), 0),
    };
    this.resources = demand.resources;
    // An allocation that is meant for one node has no use for the room on others.
    this.metrics = (runsOnEveryNode(job.Type) ? this.#shortlist : this.#survey()).metrics;
  }

  /** Takes room on the best node, if any has it. The first call may have all nodes bid, and pause. */
  *place(means: Means, failedOn: ReadonlySet<string> = NOWHERE): Generator<void, Choice | undefined> {
    const ranking = this.#rankings.get(means) ?? (yield* this.#rank(means));
    this.#penalise(failedOn);
    const winner = this.#best(ranking, means);
    const runnersUp =
      winner && this.#placed < PLACEMENTS_WITH_RUNNERS_UP ? this.#runnersUp(ranking, winner, means) : NONE;
    const choice = winner && this.#take(winner, runnersUp);
    this.#penalise(NOWHERE);
    return choice;
  }

  /** Takes room on one node, if it has it. */
  placeOn(nodeId: string, means: Means): Choice | undefined {
    const candidate = this.#shortlist.find(nodeId);
    const bid = candidate && this.#standing.isOpen(candidate.site) && this.#bidding.bid(candidate, means);
    return bid ? this.#take(bid, NONE) : undefined;
  }

  /** Must be called whenever one of the job's allocations has come to a node in the draft, or left it. */
  reconsider(nodeId: string): void {
    const site = this.#ground.nodes.site(nodeId);
    for (const ranking of this.#rankings.values())
      for (const { position } of site ? this.#strata.movedWith(site) : []) ranking.move(position);
    this.#askAgain(nodeId);
  }

  /**
   * Adds an allocation that has just found no room, on the one node that it was meant for or on any. What it was to
   * replace must still be out of the draft, or that would be given as the reason.
   */
  noteFailure(nodeId: string | undefined, earlier: Failures | undefined): Failures {
    const failures = earlier ?? {
      demand: this.#bidding.demand,
      tally: nodeId === undefined ? this.#survey() : new Tally(this.#shortlist.metrics),
      count: 0,
    };
    const candidate = nodeId === undefined ? undefined : this.#shortlist.find(nodeId);
    if (candidate) this.#judge(candidate, failures.tally);
    failures.count++;
    return failures;
  }

  /** The nodes that the market cannot speak for. */
  #specialCases(): readonly Candidate[] {
    const { candidates, find } = this.#shortlist;
    if (!this.#strata.isSingle || this.#bidding.ofVolumes) return candidates;
    return [...this.#ground.draft.sites].flatMap(({ room }) => find(room.node.ID) ?? []);
  }

  #survey(): Tally {
    const market = this.#bidding.market();
    const tally = new Tally(market.metrics);
    for (const candidate of this.#specialCases()) {
      const lack = market.lackOn(candidate);
      if (lack !== undefined) tally.exhausted(candidate.node, lack, -1);
      this.#judge(candidate, tally);
    }
    return tally;
  }

  #judge({ site, node }: Candidate, tally: Tally): void {
    const { demand, distinct, draft, ofVolumes } = this.#bidding;
    const objection = distinct.ofHost(site) ?? distinct.ofProperty(site) ?? ofVolumes?.(site);
    const grant = objection ?? demand.on(draft.roomAt(site));
    if (objection !== undefined) tally.filtered(node, objection);
    else if (typeof grant === "string") tally.exhausted(node, grant);
    this.#ground.effort.spend(1);
  }

  *#rank(means: Means): Generator<void, Ranking> {
    const { effort } = this.#ground;
    const ranking = new Ranking(this.#strata, this.#standing, this.#bidding.market().quotes, this.#ground);
    for (const candidate of means === "eviction" ? this.#shortlist.candidates : this.#specialCases()) {
      ranking.set(candidate.position, this.#bidding.bid(candidate, means));
      if (effort.isPauseDue()) yield;
    }
    this.#rankings.set(means, ranking);
    return ranking;
  }

  #askAgain(nodeId: string): void {
    if (this.#rankings.size === 0) return;
    const candidate = this.#shortlist.find(nodeId);
    if (!candidate) return;
    for (const [means, ranking] of this.#rankings)
      ranking.set(candidate.position, this.#bidding.bid(candidate, means));
  }

  #penalise(failedOn: ReadonlySet<string>): void {
    const before = this.#bidding.failedOn;
    if (failedOn === before) return;
    this.#bidding.failedOn = failedOn;
    for (const nodeId of [...before, ...failedOn]) this.#askAgain(nodeId);
  }

  #best(ranking: Ranking, means: Means): Bid | undefined {
    for (;;) {
      const bid = ranking.best();
      const unheard = bid && bid.seen !== bid.candidate.site.room ? bid.candidate : ranking.challenger(bid);
      if (!unheard) return bid;
      ranking.set(unheard.position, this.#bidding.bid(unheard, means));
    }
  }

  #runnersUp(ranking: Ranking, winner: Bid, means: Means): RunnerUp[] {
    const leaders: Bid[] = [];
    for (
      let bid: Bid | undefined = winner;
      bid && leaders.length <= RUNNERS_UP;
      bid = this.#best(ranking, means)
    ) {
      leaders.push(bid);
      ranking.set(bid.candidate.position, undefined);
    }
    for (const bid of leaders) ranking.set(bid.candidate.position, { ...bid });
    return leaders.slice(1).map((bid) => ({ NodeID: bid.room.node.ID, ...this.#explain(bid) }));
  }

  #explain(bid: Bid): Choice["Score"] {
    return explainScore(bid, this.#bidding, this.#standing.spreadAt(bid.candidate.site));
  }

  #take(bid: Bid, RunnersUp: readonly RunnerUp[]): Choice {
    const { draft, demand, group } = this.#bidding;
    const Score = this.#explain(bid);
    const { claim, resources } = demand.withPortsDrawn(bid.room, (span) =>
      randomBelow(this.#ground.random, span),
    );
    const Preempts = bid.eviction?.ids ?? NONE;
    draft.add(bid.candidate.site, group.Name, claim);
    for (const id of Preempts) draft.evicted.add(id);
    this.#placed++;
    return { NodeID: bid.room.node.ID, Ports: claim.ports, Resources: resources, Preempts, Score, RunnersUp };
  }
}
