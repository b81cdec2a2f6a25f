// Puts nodes' reports in the log. One that comes alone goes at once. Those that come meanwhile share the next entry, so
// the busier the leader is, the less each costs.
import { Queue } from "@drover/base";
import { JOINT_REPORTS_LEVEL, mustHeartbeat, type NodeReports } from "@drover/fsm";
import { bulkOf } from "@drover/model";
import type { Term } from "./commit.js";

export const MOST_REPORTS_PER_ENTRY = 256;
const MOST_ENTRY_BYTES = 1 << 20;
const MOST_IN_FLIGHT = 4;

interface Waiting {
  readonly reports: NodeReports;
  readonly wanted: AbortSignal;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

export class ReportRecorder {
  readonly #term: Pick<Term, "state" | "commit">;
  readonly #waiting = new Queue<Waiting>();
  #inFlight = 0;

  constructor(term: Pick<Term, "state" | "commit">) {
    this.#term = term;
  }

  async record(reports: NodeReports, wanted: AbortSignal): Promise<void> {
    const { state, commit } = this.#term;
    await (state.level < JOINT_REPORTS_LEVEL
      ? commit("allocation.report", reports)
      : this.#join(reports, wanted));
  }

  #join(reports: NodeReports, wanted: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ reports, wanted, resolve, reject });
      if (this.#inFlight < MOST_IN_FLIGHT) void this.#drain();
    });
  }

  /** It ends with the term, since every commit then fails at once. */
  async #drain(): Promise<void> {
    this.#inFlight++;
    for (let batch; (batch = this.#nextBatch()).length > 0;) {
      try {
        const Nodes = batch.map(({ reports }) => reports);
        const { result: refused } = await this.#term.commit("allocation.reportAll", { Nodes });
        for (const { reports, resolve, reject } of batch) {
          const silent = refused.find(({ ID }) => ID === reports.NodeID);
          if (silent) reject(mustHeartbeat(silent));
          else resolve();
        }
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#inFlight--;
  }

  #nextBatch(): Waiting[] {
    const batch = new Map<string, Waiting>();
    let [count, bytes] = [0, 0];
    for (let next; (next = this.#waiting.peek()); this.#waiting.shift()) {
      // Its node has given up, and sends the same again in its next session.
      if (next.wanted.aborted) {
        next.reject(next.wanted.reason);
        continue;
      }
      const { NodeID, Allocations } = next.reports;
      count += Allocations.length;
      for (const report of Allocations) bytes += bulkOf(report);
      const fits = count <= MOST_REPORTS_PER_ENTRY && bytes <= MOST_ENTRY_BYTES && !batch.has(NodeID);
      if (!fits && batch.size > 0) break;
      batch.set(NodeID, next);
    }
    return [...batch.values()];
  }
}
