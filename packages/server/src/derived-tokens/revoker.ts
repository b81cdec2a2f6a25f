// A leader's duty: revokes the tokens of allocations that have ended and of nodes that are down. A row stays until
// its issuer has confirmed that, so neither an outage nor an election leaves one behind.
import { Backoff, messageOf, Notifier } from "@drover/base";
import { type Changes, spentTokens } from "@drover/fsm";
import type { TokenIssuer } from "@drover/model";
import type { Term } from "../leadership/commit.js";
import { issuers } from "./issuers.js";

const MOST_AT_ONCE = 16;

/** Each issuer has its own, so that one's outage does not hold up the other. */
export class Revoker {
  readonly #term: Term;
  readonly #issuer: TokenIssuer;
  /** Once due, always due: a node that comes back asks for new tokens. */
  readonly #due = new Set<string>();
  readonly #added = new Notifier();
  #problem = "";

  constructor(term: Term, issuer: TokenIssuer) {
    this.#term = term;
    this.#issuer = issuer;
    for (const { AllocationID } of term.state.tables.derivedTokens.scan(`${issuer}/`))
      this.#review(AllocationID);
  }

  changed({ allocations, nodes, derivedTokens: added }: Changes): void {
    const { derivedTokens } = this.#term.state.tables;
    if (derivedTokens.size === 0) return;
    for (const { after } of added) if (after) this.#review(after.AllocationID);
    for (const { before, after } of allocations)
      if (before && before.ClientStatus !== after?.ClientStatus) this.#review(before.ID);
    for (const { before, after } of nodes)
      if (before && before.Status !== after?.Status)
        for (const { AllocationID } of derivedTokens.by("node", before.ID)) this.#review(AllocationID);
  }

  async run(signal: AbortSignal): Promise<void> {
    const backoff = new Backoff(this.#term, { firstMs: 500, maxMs: 15_000 });
    for (;;) {
      await this.#added.until(() => this.#due.size > 0, signal);
      const batch: string[] = [];
      for (const key of this.#due) if (batch.push(key) === MOST_AT_ONCE) break;
      const Keys = (await Promise.all(batch.map((key) => this.#revoke(key, signal)))).flat();
      if (Keys.length === 0) await backoff.wait(signal);
      else {
        await this.#term.commit("derivedToken.remove", { Keys });
        for (const key of Keys) this.#due.delete(key);
        backoff.reset();
      }
    }
  }

  #review(allocationId: string): void {
    for (const key of spentTokens(this.#term.state.tables, allocationId))
      if (key.startsWith(`${this.#issuer}/`)) this.#due.add(key);
    if (this.#due.size > 0) this.#added.notify();
  }

  /** Gives the key if it is done. One that fails goes to the back, so that it holds up no other. */
  async #revoke(key: string, signal: AbortSignal): Promise<string[]> {
    const { state, log } = this.#term;
    const token = state.tables.derivedTokens.peek(key);
    try {
      if (token) await issuers[this.#issuer].revoke(this.#term, token, signal);
      return [key];
    } catch (error) {
      signal.throwIfAborted();
      const problem = messageOf(error);
      if (problem !== this.#problem)
        log.warn({ issuer: this.#issuer, problem }, "cannot revoke a task's token; retrying");
      this.#problem = problem;
      this.#due.delete(key);
      this.#due.add(key);
      return [];
    }
  }
}
