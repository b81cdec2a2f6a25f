// Takes one leader's entries, and acknowledges them only once they are synced.
import type { Context } from "./context.js";
import type { Append } from "./messages.js";

export class Follower {
  readonly name = "follower";
  readonly leaderId: string | undefined;
  readonly #context: Context;
  /** The log is known to be the leader's this far. Beyond may lie an older leader's leftovers. */
  #agreedIndex = 0;
  #acknowledgedIndex = 0;
  #round = 0;
  #owesAnswer = false;
  #heardAtMs = -Infinity;

  constructor(context: Context, leaderId?: string) {
    this.#context = context;
    this.leaderId = leaderId;
  }

  get hearsLeader(): boolean {
    return this.#context.nowMs() - this.#heardAtMs < this.#context.tuning.electionMs;
  }

  append(from: string, append: Append): void {
    const { log } = this.#context;
    const { previousIndex, previousTerm, entries, attempt, round } = append;
    this.#heardAtMs = this.#context.nowMs();
    this.#round = Math.max(this.#round, round);

    // Committed entries are the leader's too, even those that are trimmed and cannot be compared.
    if (previousIndex > log.commitIndex && log.termAt(previousIndex) !== previousTerm) {
      const possible = log.lastPossibleMatch({ index: previousIndex, term: previousTerm });
      const hint = log.positionAt(Math.max(possible, log.commitIndex));
      this.#context.send(from, {
        type: "rejected",
        attempt,
        hintIndex: hint.index,
        hintTerm: hint.term,
        round,
      });
      return;
    }

    for (const entry of entries) {
      if (entry.index <= log.commitIndex || log.termAt(entry.index) === entry.term) continue;
      if (entry.index <= log.lastIndex) log.truncateAfter(entry.index - 1);
      log.append(entry);
    }
    this.#agreedIndex = Math.max(this.#agreedIndex, previousIndex + entries.length);
    this.#owesAnswer ||= entries.length === 0 || this.#agreedIndex <= log.syncedIndex;
    this.commitTo(append.commitIndex);
  }

  commitTo(leaderCommitIndex: number): void {
    this.#context.log.commitTo(Math.min(leaderCommitIndex, this.#agreedIndex));
  }

  flush(): void {
    const index = Math.min(this.#agreedIndex, this.#context.log.syncedIndex);
    if (this.leaderId === undefined || (index <= this.#acknowledgedIndex && !this.#owesAnswer)) return;
    this.#acknowledgedIndex = index;
    this.#owesAnswer = false;
    this.#context.send(this.leaderId, { type: "accepted", index, round: this.#round });
  }
}
