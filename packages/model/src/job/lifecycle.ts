import { block, bool, type Infer, oneOf } from "../schema/index.js";

/** A task without one is a main task. */
export const Lifecycle = block("lifecycle", {
  Hook: oneOf("prestart", "poststart", "poststop").required(),
  /** It is kept running for as long as the main tasks are, whatever the job's type. */
  Sidecar: bool(),
});
export type Lifecycle = Infer<typeof Lifecycle>;

export type Phase = Lifecycle["Hook"] | "main";

interface InLifecycle {
  readonly Lifecycle?: Lifecycle | null;
}

export function phaseOf(task: InLifecycle): Phase {
  return task.Lifecycle?.Hook ?? "main";
}

/** A poststop task has nothing to run beside. */
export function isSidecar(task: InLifecycle): boolean {
  return task.Lifecycle?.Sidecar === true && phaseOf(task) !== "poststop";
}

/** Whether it is meant to finish, even in a service. */
export function isEphemeral(task: InLifecycle): boolean {
  return phaseOf(task) !== "main" && !isSidecar(task);
}

/** Whether the group's work is unfinished for as long as it is. */
export function keepsGroupAlive(task: InLifecycle): boolean {
  return !isSidecar(task) && phaseOf(task) !== "poststop";
}

/** Sidecars and poststart tasks run beside the main ones. */
export function runsDuring(task: InLifecycle, phase: Phase): boolean {
  const own = phaseOf(task);
  return own === phase || (phase === "main" && (own === "poststart" || isSidecar(task)));
}
