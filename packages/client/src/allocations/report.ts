import { mapValues } from "@drover/base";
import type { AllocationReport, ClientStatus, TaskState } from "@drover/model";
import type { AllocationRecord } from "../store/records.js";

const DESCRIPTIONS = {
  pending: "No tasks have started",
  running: "Tasks are running",
  complete: "All tasks have completed",
  failed: "Failed tasks",
  lost: "Stopped because its node was disconnected",
} satisfies Partial<Record<ClientStatus, string>>;

export function reportOf({
  assignment,
  tasks,
  verdict,
  dismissed,
  cutOff,
  network,
  ended,
}: AllocationRecord): AllocationReport {
  const TaskStates = mapValues(tasks, ({ state }) => state);
  const status = cutOff && ended ? "lost" : statusOf(Object.values(TaskStates), ended);
  return {
    ID: assignment.ID,
    ClientStatus: status,
    ClientDescription: DESCRIPTIONS[status],
    TaskStates,
    DeploymentID: assignment.DeploymentID,
    ...(verdict?.deploymentId === assignment.DeploymentID && { Healthy: verdict.healthy }),
    ...(network && { NetworkStatus: network.status }),
    ...(dismissed && status === "complete" && { Dismissed: true }),
  };
}

/** It is not failed while a sibling is still stopping: the servers would hand out what that one holds. */
function statusOf(tasks: readonly TaskState[], ended: boolean): keyof typeof DESCRIPTIONS {
  if (ended) return tasks.some((task) => task.Failed) ? "failed" : "complete";
  return tasks.some((task) => task.State === "running") ? "running" : "pending";
}
