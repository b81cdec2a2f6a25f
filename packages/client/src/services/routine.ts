// One check's runs: the first at once, and each later one an interval after the last has ended.
//
// A node can make hundreds of runs a second, and a signal is costly to make and to listen to. So the runs share one
// until it is used, and the wait between them has none.
import {
  type Clock,
  DroverError,
  formatDuration,
  messageOf,
  Notifier,
  type Scope,
  toMillis,
  unlessAborted,
  whenAborted,
} from "@drover/base";
import type { Check } from "@drover/model";
import type { Outcome } from "./provider.js";

export interface RoutineParts {
  readonly clock: Clock;
  readonly scope: Scope;
  readonly timing: Pick<Check, "Interval" | "Timeout">;
  /** It must clean up when the signal aborts, but is not waited for. An error makes the outcome critical. */
  readonly attempt: (signal: AbortSignal) => Promise<Outcome>;
  readonly report: (outcome: Outcome) => void;
}

export class Routine {
  readonly #parts: RoutineParts;
  /** That a run has ended, or the routine has. */
  readonly #progress = new Notifier();
  #runs = new AbortController();
  #endRest: (() => void) | undefined;
  #isDue = true;
  #isAtWork = false;
  #isOver = false;

  constructor(parts: RoutineParts) {
    this.#parts = parts;
    if (parts.scope.signal.aborted) this.cancel();
    parts.scope.spawn("check", (signal) => {
      const release = whenAborted(signal, () => this.cancel());
      return this.#repeat().finally(release);
    });
  }

  /** Brings the next run forward. */
  hasten(): void {
    this.#isDue = true;
    this.#endRest?.();
  }

  /** Has it run once more, after any run that is going on, and ends it. */
  async finish(signal: AbortSignal): Promise<void> {
    this.hasten();
    try {
      await this.#progress.until(() => this.#isOver || !(this.#isDue || this.#isAtWork), signal);
    } finally {
      this.cancel();
    }
  }

  cancel(): void {
    this.#isOver = true;
    if (this.#isAtWork) this.#runs.abort();
    this.#endRest?.();
    this.#progress.notify();
  }

  async #repeat(): Promise<void> {
    while (!this.#isOver) {
      this.#isDue = false;
      this.#isAtWork = true;
      const outcome = await this.#run();
      this.#isAtWork = false;
      if (this.#isOver) return;
      this.#parts.report(outcome);
      this.#progress.notify();
      await this.#rest();
    }
  }

  async #run(): Promise<Outcome> {
    const { clock, timing, attempt } = this.#parts;
    if (this.#runs.signal.aborted) this.#runs = new AbortController();
    const { signal } = this.#runs;
    const cancelTimeout = clock.after(toMillis(timing.Timeout), () =>
      this.#runs.abort(new DroverError("unavailable", `timed out after ${formatDuration(timing.Timeout)}`)),
    );
    try {
      return await unlessAborted(attempt(signal), signal);
    } catch (error) {
      return { health: "critical", output: `nomad: ${messageOf(error)}` };
    } finally {
      cancelTimeout();
    }
  }

  #rest(): Promise<void> {
    const { clock, timing } = this.#parts;
    return new Promise((resolve) => {
      if (this.#isDue || this.#isOver) return resolve();
      const cancelTimer = clock.after(toMillis(timing.Interval), resolve);
      this.#endRest = () => {
        cancelTimer();
        resolve();
      };
    });
  }
}
