// Whether an allocation counts as healthy for its deployment or for a drain, judged by its tasks' states.
import { formatDuration, fromTimestamp, toMillis, type UnixNanos } from "@drover/base";
import { isEphemeral, phaseOf, type Task, type TaskState, type Update } from "@drover/model";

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

/** `since` is when the watch began: after an in-place update, tasks must prove themselves anew. */
export function judgeHealth(
  { MinHealthyTime, HealthyDeadline }: Pick<Update, "MinHealthyTime" | "HealthyDeadline">,
  tasks: readonly Examined[],
  { since, now }: { since: UnixNanos; now: UnixNanos },
): Judgement {
  if (tasks.some(({ state }) => state.Failed)) {
    const blame = tasks.map(({ state }) => (state.Failed ? "Unhealthy because of failed task" : undefined));
    return { health: "unhealthy", blame };
  }

  const ms = (instant: UnixNanos): number => Math.round(toMillis(instant));
  const provenAtMs = ({ task, state: { State, StartedAt } }: Examined): number => {
    // A hook that has done its work stays good, in later deployments too.
    if (phaseOf(task) === "poststop" || (isEphemeral(task) && State === "dead")) return ms(since);
    if (State !== "running" || !StartedAt) return Infinity;
    return Math.max(ms(fromTimestamp(StartedAt)), ms(since)) + toMillis(MinHealthyTime);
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
    return `Task not running${long} by healthy_deadline of ${formatDuration(HealthyDeadline)}`;
  });
  return { health: "unhealthy", blame };
}
