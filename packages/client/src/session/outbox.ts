import { breathe, type Clock, Notifier } from "@drover/base";
import { type AllocationReport, bulkOf } from "@drover/model";

const MOST_PER_BATCH = 256;
/** A batch is one log entry. It ends with the report that takes it past this. */
const MOST_BATCH_BYTES = 1 << 20;

/** Each allocation's latest report, kept until the servers have recorded it. */
export class Outbox {
  readonly #clock: Clock;
  readonly #reports = new Map<string, AllocationReport>();
  /** Since when the servers have been behind on each, by the monotonic clock. */
  readonly #owedSinceMs = new Map<string, number>();
  readonly #added = new Notifier();
  readonly #recorded = new Notifier();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  put(report: AllocationReport): void {
    if (!this.#reports.has(report.ID)) this.#owedSinceMs.set(report.ID, this.#clock.monotonicMs());
    this.#reports.set(report.ID, report);
    this.#added.notify();
  }

  /** Waits for a report, and gives it with those that come in the same turn of the event loop. */
  async nextBatch(signal: AbortSignal): Promise<AllocationReport[]> {
    await this.#added.until(() => this.#reports.size > 0, signal);
    await breathe(this.#clock);
    const batch: AllocationReport[] = [];
    let bytes = 0;
    for (const report of this.#reports.values())
      if (batch.push(report) === MOST_PER_BATCH || (bytes += bulkOf(report)) > MOST_BATCH_BYTES) break;
    return batch;
  }

  recorded(batch: readonly AllocationReport[]): void {
    for (const sent of batch) {
      const latest = this.#reports.get(sent.ID);
      this.#reports.delete(sent.ID);
      this.#owedSinceMs.delete(sent.ID);
      // To the back, so that busy allocations do not keep others waiting.
      if (latest && latest !== sent) this.put(latest);
    }
    this.#recorded.notify();
  }

  /** The patience counts from when the servers fell behind, so in an outage many waits cost no more than one. */
  async awaitReceipt(allocationId: string, patienceMs: number, signal: AbortSignal): Promise<void> {
    const deadlineMs = (this.#owedSinceMs.get(allocationId) ?? -Infinity) + patienceMs;
    const leftMs = (): number => Math.ceil(deadlineMs - this.#clock.monotonicMs());
    while (this.#reports.has(allocationId) && leftMs() > 0)
      await this.#recorded.nextWithin(this.#clock, leftMs(), signal);
  }
}
