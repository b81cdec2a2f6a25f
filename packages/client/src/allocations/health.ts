// Whether an allocation counts as healthy for its deployment or for a drain, judged by its tasks and checks.
import { formatDuration, fromTimestamp, toMillis, type UnixNanos } from "@drover/base";
import { isEphemeral, phaseOf, type Task, type TaskState, type Update } from "@drover/model";
import type { AllocationContext } from "./context.js";

export type Judgement =
  | { readonly health: "healthy" }
  /** For each task, in the order given, what it is blamed for. */
  | { readonly health: "unhealthy"; readonly blame: readonly (string | undefined)[] }
  /** Unless a task changes first. */
  | { readonly health: "undecided"; readonly forMs: number };

export interface Examined {
  readonly task: Pick<Task, "Lifecycle">;
  readonly state: TaskState;
}

/** Of the checks that count. With none, it has neither. */
export interface ChecksStanding {
  /** Since when all of them have passed. */
  readonly passingSince?: UnixNanos | undefined;
  /** One that does not pass, in words. */
  readonly holdout?: string;
}

/** How an allocation has done since an instant. It is judged by its checks too, unless the rules say otherwise. */
export function judgeAllocation(
  { node, tasks, services }: AllocationContext,
  rules: Pick<Update, "HealthCheck" | "MinHealthyTime" | "HealthyDeadline">,
  since: UnixNanos,
): Judgement {
  const states = tasks.map(({ task, record }) => ({ task, state: record.state }));
  const checks = rules.HealthCheck === "task_states" ? undefined : services?.standing;
  return judgeHealth(rules, states, { since, now: node.world.clock.now() }, checks);
}

/** `since` is when the watch began: after an in-place update, tasks must prove themselves anew. */
export function judgeHealth(
  { MinHealthyTime, HealthyDeadline }: Pick<Update, "MinHealthyTime" | "HealthyDeadline">,
  tasks: readonly Examined[],
  { since, now }: { since: UnixNanos; now: UnixNanos },
  { passingSince = since, holdout }: ChecksStanding = {},
): Judgement {
  if (tasks.some(({ state }) => state.Failed)) {
    const blame = tasks.map(({ state }) => (state.Failed ? "Unhealthy because of failed task" : undefined));
    return { health: "unhealthy", blame };
  }

  const ms = (instant: UnixNanos): number => Math.round(toMillis(instant));
  const provenAtMs = ({ task, state: { State, StartedAt } }: Examined): number => {
    // A hook that has done its work stays good, in later deployments too.
    if (phaseOf(task) === "poststop" || (isEphemeral(task) && State === "dead")) return ms(since);
    if (State !== "running" || !StartedAt || holdout) return Infinity;
    return Math.max(ms(fromTimestamp(StartedAt)), ms(since), ms(passingSince)) + toMillis(MinHealthyTime);
  };
  const healthyAtMs = Math.max(...tasks.map(provenAtMs));
  const deadlineMs = ms(since) + toMillis(HealthyDeadline);
  const forMs = Math.ceil(Math.min(healthyAtMs, deadlineMs) - ms(now));
  if (forMs > 0) return { health: "undecided", forMs };
  if (healthyAtMs <= deadlineMs) return { health: "healthy" };

  const blame = tasks.map((task) => {
    if (provenAtMs(task) <= deadlineMs) return undefined;
    const long =
      task.state.State === "running" ? ` for min_healthy_time of ${formatDuration(MinHealthyTime)}` : "";
    const why = holdout && task.state.State === "running" ? `: ${holdout} is not passing` : "";
    return `Task not running${long} by healthy_deadline of ${formatDuration(HealthyDeadline)}${why}`;
  });
  return { health: "unhealthy", blame };
}
