import { breathe, type Clock, Notifier } from "@drover/base";
import type { AllocationReport } from "@drover/model";

const MOST_PER_BATCH = 256;

/** Each allocation's latest report, kept until the servers have recorded it. */
export class Outbox {
  readonly #clock: Clock;
  readonly #reports = new Map<string, AllocationReport>();
  readonly #added = new Notifier();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  put(report: AllocationReport): void {
    this.#reports.set(report.ID, report);
    this.#added.notify();
  }

  /** Waits for a report, and gives it with those that come in the same turn of the event loop. */
  async nextBatch(signal: AbortSignal): Promise<AllocationReport[]> {
    await this.#added.until(() => this.#reports.size > 0, signal);
    await breathe(this.#clock);
    const batch: AllocationReport[] = [];
    for (const report of this.#reports.values()) if (batch.push(report) === MOST_PER_BATCH) break;
    return batch;
  }

  recorded(batch: readonly AllocationReport[]): void {
    for (const sent of batch) {
      const latest = this.#reports.get(sent.ID);
      this.#reports.delete(sent.ID);
      // To the back, so that busy allocations do not keep others waiting.
      if (latest && latest !== sent) this.#reports.set(sent.ID, latest);
    }
  }
}
