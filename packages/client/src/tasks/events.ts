// What can happen to a task, under the names and with the details that Nomad's tools read.
import {
  type Dictionary,
  DroverError,
  type Duration,
  formatDuration,
  mapValues,
  messageOf,
  millis,
  quote,
  toMillis,
  type UnixNanos,
  unixNanos,
} from "@drover/base";
import type { TaskEvent, TaskState } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import { type RunExit, TaskConfigError } from "../drivers/driver.js";

const MOST_EVENTS = 10;
const LONGEST_TEXT = 1024;
const LEAST_STEP_NANOS = 1000;
/** A JWT, or the start of one. */
const TOKEN = /eyJhbGciOi[\w.-]*/g;

/** An event that has yet to be given its time. */
export type Happening = Omit<TaskEvent, "Time">;

/** Each event is later than the last, whatever the clock does: servers order reports by them. */
export function withEvent(state: TaskState, happening: Happening, at: UnixNanos): TaskState {
  const Time = unixNanos(Math.max(at, (state.Events.at(-1)?.Time ?? 0) + LEAST_STEP_NANOS));
  return {
    ...state,
    Failed: state.Failed || happening.FailsTask,
    Events: [...state.Events, { Time, ...happening }].slice(-MOST_EVENTS),
  };
}

export function event(Type: string, message: string, details: Dictionary<string> = {}): Happening {
  return {
    Type,
    DisplayMessage: shown(message),
    Details: mapValues(details, shown),
    FailsTask: false,
    ExitCode: 0,
    Signal: 0,
  };
}

/** Errors quote a task's settings, and those can interpolate its tokens. */
function shown(text: string): string {
  return clip(text.replaceAll(TOKEN, "<token>"));
}

/** The same for Consul's and Vault's, which have no shape to be known by. */
export function withoutTokens(happening: Happening, tokens: readonly (string | undefined)[]): Happening {
  if (!tokens.some(Boolean)) return happening;
  const hide = (text: string): string =>
    tokens.reduce<string>((rest, token) => (token ? rest.replaceAll(token, "<token>") : rest), text);
  return {
    ...happening,
    DisplayMessage: hide(happening.DisplayMessage),
    Details: mapValues(happening.Details, hide),
  };
}

/** Notes it, unless it is what was last said. */
export function tell(context: TaskContext, happening: Happening): void {
  if (context.record.state.Events.at(-1)?.DisplayMessage !== happening.DisplayMessage)
    context.note(happening);
}

export function clip(text: string): string {
  if (text.length <= LONGEST_TEXT) return text;
  // Half of a surrogate pair would not be valid text.
  return `${text.slice(0, LONGEST_TEXT - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Its message is also the one detail. */
export const said = (type: string, detail: string, message: string): Happening =>
  event(type, message, { [detail]: message });

export const failing = (happening: Happening): Happening => ({
  ...happening,
  Details: { ...happening.Details, fails_task: "true" },
  FailsTask: true,
});

export const received = event("Received", "Task received by client");
export const buildingFolder = said("Task Setup", "message", "Building Task Directory");
export const started = event("Started", "Task started by client");
export const killed = event("Killed", "Task successfully killed");
export const leaderDead = event("Leader Task Dead", "Leader Task in Group dead");
export const mainTasksDead = event("Main Tasks Dead", "Main tasks in the group died");
export const notFoundAgain = said(
  "Failed Restoring Task",
  "message",
  "The task was gone when the client restarted",
);

export const driverMessage = (message: string, details: Dictionary<string> = {}): Happening =>
  event("Driver", message, { ...details, driver_message: message });

export const setupFailure = (error: unknown): Happening =>
  said("Setup Failure", "setup_error", messageOf(error));

const invalidConfig = (error: unknown): Happening =>
  said("Failed Validation", "validation_error", messageOf(error));

export const driverFailure = (error: unknown): Happening =>
  said("Driver Failure", "driver_error", messageOf(error));

/** A hook's failure that has an event of its own, in place of "Setup Failure". */
export class HookFailure extends DroverError {
  readonly happening: Happening;

  constructor(code: DroverError["code"], happening: Happening) {
    super(code, happening.DisplayMessage);
    this.happening = happening;
  }
}

/** Looks through the errors that wrap one. */
export function ownEventOf(error: unknown): Happening | undefined {
  if (error instanceof HookFailure) return error.happening;
  if (error instanceof TaskConfigError) return invalidConfig(error);
  return error instanceof Error ? ownEventOf(error.cause) : undefined;
}

export const notRestarting = (reason: string): Happening =>
  failing(said("Not Restarting", "restart_reason", reason));

export const unhealthy = (reason: string): Happening => said("Alloc Unhealthy", "message", reason);

export const checkUnhealthy = (name: string): Happening =>
  said("Restart Signaled", "restart_reason", `healthcheck: check ${quote(name)} unhealthy`);

export const serviceFailure = (problem: string): Happening => said("Task hook failed", "message", problem);

export const siblingFailed = (name: string): Happening =>
  event("Sibling Task Failed", `Task's sibling ${quote(name)} failed`, { failed_sibling: name });

export const shutdownDelay = (delay: Duration): Happening =>
  event(
    "Waiting for shutdown delay",
    `Waiting for shutdown_delay of ${formatDuration(delay)} before killing the task.`,
  );

export const skippedShutdownDelay = (delay: Duration): Happening =>
  event(
    "Skipping shutdown delay",
    `Skipping shutdown_delay of ${formatDuration(delay)} before killing the task.`,
  );

export const signaling = (signal: string): Happening =>
  event("Signaling", "Task being sent a signal", { signal });

export const restartSignaled = (which: "task" | "running tasks" | "all tasks"): Happening =>
  said("Restart Signaled", "restart_reason", `User requested ${which} to restart`);

export const restartingOnRequest = event("Restarting", "Task restarting in 0s", {
  restart_reason: "",
  start_delay: "0",
});

export const killing = (timeout: Duration): Happening =>
  event("Killing", `Sent interrupt. Waiting ${formatDuration(timeout)} before force killing`, {
    kill_timeout: formatDuration(timeout),
  });

export function terminated(exit: RunExit): Happening {
  const { exitCode, signal, isOutOfMemory = false, error = isOutOfMemory ? "OOM Killed" : "" } = exit;
  const parts = [
    `Exit Code: ${exitCode}`,
    ...(signal ? [`Signal: ${signal}`] : []),
    ...(error ? [`Exit Message: ${quote(error)}`] : []),
  ];
  const details = {
    exit_code: String(exitCode),
    signal: String(signal),
    oom_killed: String(isOutOfMemory),
    ...(error && { exit_message: error }),
  };
  return { ...event("Terminated", parts.join(", "), details), ExitCode: exitCode, Signal: signal };
}

export function restarting({ delay, withinPolicy }: { delay: Duration; withinPolicy: boolean }): Happening {
  const reason = withinPolicy ? "Restart within policy" : "Exceeded allowed attempts, applying a delay";
  const when = `Task restarting in ${formatDuration(millis(Math.round(toMillis(delay))))}`;
  return event("Restarting", withinPolicy ? when : `${reason} - ${when}`, {
    restart_reason: reason,
    start_delay: String(delay),
  });
}

export const migration = (message: string): Happening => said("Task Setup", "message", message);

export const reconnected = event("Reconnected", "Client reconnected");
