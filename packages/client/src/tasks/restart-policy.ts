// Whether a task that has ended runs again on this node.
import { after, between, type Duration, formatDuration, nanos, type UnixNanos } from "@drover/base";
import type { Restart } from "@drover/model";

/** A delay is lengthened by up to this share, so that tasks that failed together do not return together. */
const JITTER = 0.25;

export interface RestartHistory {
  readonly intervalStart: UnixNanos;
  /** Restarts since then. */
  readonly attempts: number;
}

/** "done" is an exit with 0 by a task that is meant to finish. "hopeless" is a failure that would only repeat. */
export type Ending = "done" | "failed" | "hopeless";

export type RestartDecision =
  | { readonly action: "finish" }
  | { readonly action: "fail"; readonly reason: string }
  | {
      readonly action: "restart";
      readonly delay: Duration;
      /** If not, the delay is the rest of the interval. */
      readonly withinPolicy: boolean;
      readonly history: RestartHistory;
    };

/** `chance` is uniform in [0, 1). */
export function decideRestart(
  { Attempts, Interval, Delay, Mode }: Restart,
  before: RestartHistory,
  ending: Ending,
  { now, chance }: { now: UnixNanos; chance: number },
): RestartDecision {
  if (ending === "done") return { action: "finish" };
  if (Attempts === 0) return { action: "fail", reason: "Policy allows no restarts" };
  if (ending === "hopeless") return { action: "fail", reason: "Error was unrecoverable" };

  const intervalEnd = after(before.intervalStart, Interval);
  const history =
    now >= intervalEnd ? { intervalStart: now, attempts: 1 } : { ...before, attempts: before.attempts + 1 };
  if (history.attempts <= Attempts)
    return { action: "restart", delay: nanos(Delay * (1 + JITTER * chance)), withinPolicy: true, history };
  if (Mode === "delay")
    return { action: "restart", delay: between(now, intervalEnd), withinPolicy: false, history };
  return {
    action: "fail",
    reason: `Exceeded allowed attempts ${Attempts} in interval ${formatDuration(Interval)} and mode is "fail"`,
  };
}
