// Stops the allocations whose groups ask for that when the node has been without its servers for too long.
// The servers start counting later than this does, and wait out the kill timeout too, so two never run.
import { type Cancel, type Clock, toMillis } from "@drover/base";
import { disconnectPolicy } from "@drover/model";
import type { AllocationRunner } from "./allocation-runner.js";

export class CutOff {
  readonly #clock: Clock;
  readonly #runners: () => Iterable<AllocationRunner>;
  #timers: Cancel[] = [];

  constructor(clock: Clock, runners: () => Iterable<AllocationRunner>) {
    this.#clock = clock;
    this.#runners = runners;
  }

  /** The node counts as connected until then, on the monotonic clock. */
  renew(lapseAtMs: number): void {
    this.cancel();
    const leaseMs = Math.max(0, lapseAtMs - this.#clock.monotonicMs());
    this.#timers.push(this.#clock.after(leaseMs, () => this.#lapse(lapseAtMs)));
  }

  cancel(): void {
    for (const cancel of this.#timers) cancel();
    this.#timers = [];
  }

  #lapse(atMs: number): void {
    // The agent may have been frozen.
    const lateMs = this.#clock.monotonicMs() - atMs;
    for (const runner of this.#runners()) {
      const { stopAfter } = disconnectPolicy(runner.group);
      if (stopAfter === 0 || runner.ended.isSet) continue;
      this.#timers.push(this.#clock.after(Math.max(0, toMillis(stopAfter) - lateMs), () => runner.cutOff()));
    }
  }
}
