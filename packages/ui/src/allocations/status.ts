import { isClientTerminal, type TaskState } from "@drover/model";
import type { AllocationStub } from "@drover/sdk/browser";

type Standing = Pick<AllocationStub, "ClientStatus" | "DesiredStatus" | "TaskStates">;

/** Its client's status, unless there is more to say. */
export function statusOf(allocation: Standing): string {
  const { ClientStatus, DesiredStatus, TaskStates } = allocation;
  if (isClientTerminal(allocation) || ClientStatus === "unknown") return ClientStatus;
  if (DesiredStatus !== "run") return "stopping";
  return Object.values(TaskStates ?? {}).some((task) => taskStatusOf(task) === "restarting")
    ? "restarting"
    : ClientStatus;
}

export function taskStatusOf(task: TaskState | undefined): string {
  if (task?.Failed) return "failed";
  return task?.State === "pending" && task.Restarts > 0 ? "restarting" : (task?.State ?? "pending");
}

/** The latest event that tells what went wrong, and not only what was done about it. */
export function lastWordOf({
  TaskStates,
  ClientDescription,
}: Standing & Pick<AllocationStub, "ClientDescription">): string {
  const events = Object.values(TaskStates ?? {})
    .flatMap(({ Events }) => Events)
    .sort((a, b) => b.Time - a.Time);
  const isCause = ({ Type, ExitCode, Signal }: (typeof events)[number]): boolean =>
    ExitCode !== 0 || Signal !== 0 || /Fail/.test(Type);
  return (events.find(isCause) ?? events[0])?.DisplayMessage ?? ClientDescription;
}
