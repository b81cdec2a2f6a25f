import type { Context } from "./context.js";
import { hasMajority } from "./membership.js";
import type { VoteReply } from "./messages.js";

/** One round of asking for votes, or for the promise of them. */
export class Candidate {
  readonly name = "candidate";
  readonly leaderId = undefined;
  readonly pre: boolean;
  readonly #context: Context;
  readonly #supporters: Set<string>;

  constructor(context: Context, { pre }: { pre: boolean }) {
    this.#context = context;
    this.pre = pre;
    this.#supporters = new Set([context.id]);
    for (const { id, voter } of context.log.membership.members) if (voter) this.ask(id);
  }

  get won(): boolean {
    return hasMajority(this.#context.log.membership.members, (id) => this.#supporters.has(id));
  }

  ask(id: string): void {
    if (this.#supporters.has(id)) return;
    const { lastIndex, lastTerm } = this.#context.log;
    this.#context.send(id, { type: "voteRequest", pre: this.pre, lastIndex, lastTerm });
  }

  count(from: string, { pre, granted }: VoteReply): void {
    if (granted && pre === this.pre) this.#supporters.add(from);
  }
}
