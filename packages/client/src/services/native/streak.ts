// A check's status, as its results come in. It changes only after as many alike in a row as the check asks for.
import type { Check, Health } from "@drover/model";
import type { Outcome } from "../provider.js";

export interface Streak {
  readonly health: Health;
  /** Successes count up from 0, and failures down. */
  readonly length: number;
}

type Thresholds = Pick<Check, "SuccessBeforePassing" | "FailuresBeforeWarning" | "FailuresBeforeCritical">;

export function extended(before: Streak, result: Outcome["health"], thresholds: Thresholds): Streak {
  const { SuccessBeforePassing, FailuresBeforeWarning, FailuresBeforeCritical } = thresholds;
  // In Consul, which these settings are for, a check that has yet to prove itself is critical.
  const unchanged = before.health === "pending" ? "critical" : before.health;
  if (result !== "critical") {
    const length = Math.max(before.length, 0) + 1;
    return { health: length >= SuccessBeforePassing ? result : unchanged, length };
  }
  const failures = Math.max(-before.length, 0) + 1;
  if (failures >= FailuresBeforeCritical) return { health: "critical", length: -failures };
  const warns = unchanged === "passing" && FailuresBeforeWarning > 0 && failures >= FailuresBeforeWarning;
  return { health: warns ? "warning" : unchanged, length: -failures };
}
