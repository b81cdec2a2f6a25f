import type { Dictionary, Timestamp, UnixNanos } from "@drover/base";

export interface TaskEvent {
  /** Nomad's names: "Received", "Task Setup", "Started", "Terminated", "Restarting", "Killed" and so on. */
  readonly Type: string;
  readonly Time: UnixNanos;
  readonly DisplayMessage: string;
  /** The same facts for programs, such as `exit_code` and `restart_reason`. */
  readonly Details: Dictionary<string>;
  readonly FailsTask: boolean;
  readonly ExitCode: number;
  readonly Signal: number;
}

export interface TaskState {
  readonly State: "pending" | "running" | "dead";
  readonly Failed: boolean;
  readonly Restarts: number;
  readonly LastRestart?: Timestamp;
  readonly StartedAt?: Timestamp;
  readonly FinishedAt?: Timestamp;
  /** The latest few, oldest first. */
  readonly Events: readonly TaskEvent[];
}
