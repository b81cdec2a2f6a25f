// What ECS's description of a task says about its end.
import type { RunExit } from "../driver.js";
import { quotable } from "../../aws/http.js";
import type { EcsTask } from "./shapes.js";

const WINDING_DOWN = ["DEACTIVATING", "STOPPING", "DEPROVISIONING"];
const TERMINATED = 128 + 15;

export type Outcome = Pick<RunExit, "exitCode" | "error">;

export function hasStopped({ lastStatus }: EcsTask): boolean {
  return lastStatus === "STOPPED" || lastStatus === "DELETED";
}

/** Undefined while the task goes on. */
export function outcomeOf(task: EcsTask): Outcome | undefined {
  if (!hasStopped(task) && !WINDING_DOWN.includes(task.lastStatus ?? "")) return undefined;
  const { containers = [], stopCode } = task;
  const codes = containers.flatMap(({ exitCode }) => exitCode ?? []);
  // ECS does not say which containers are essential, but once one has exited, it terminates the rest.
  const own = stopCode === "EssentialContainerExited" ? codes.filter((code) => code !== TERMINATED) : codes;
  const failure = (own.length > 0 ? own : codes).find((code) => code !== 0);
  if (failure !== undefined) return { exitCode: failure };
  if (codes.length > 0 && codes.length === containers.length) return { exitCode: 0 };
  // Those that have exited did well, so it depends on the others.
  if (codes.length > 0 && !hasStopped(task)) return undefined;
  return {
    exitCode: 1,
    error: `ECS gave no exit code: ${reasonOf(task) || `the task is ${task.lastStatus}`}`,
  };
}

/** Empty if ECS gives none. */
export function reasonOf({ stoppedReason, containers = [] }: EcsTask): string {
  const reasons = new Set([stoppedReason, ...containers.map(({ reason }) => reason)]);
  return quotable([...reasons].filter(Boolean).join("; "));
}
