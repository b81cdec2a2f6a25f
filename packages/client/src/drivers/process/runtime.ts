// What differs between the drivers that run a task as a process of this machine.
import type { Parsed } from "@drover/model";
import type { TaskCgroup } from "../../host/task-cgroup.js";
import { type Command, type RunSpec, TaskConfigError } from "../driver.js";
import type { Invocation } from "./entry.js";
import type { Tools } from "./programs.js";

export interface Runtime {
  /** Files that it leaves in `runFolder` last as long as the run. */
  task(spec: RunSpec, runFolder: string, tools: Tools): Promise<Invocation>;
  command(command: Command, processes: RunProcesses, tools: Tools): Promise<Invocation>;
  /** `leader` is the process that the shim started. Undefined if the task itself is not there yet. */
  processes(leader: number, cgroup: TaskCgroup): RunProcesses | undefined;
}

export interface RunProcesses {
  /** The one that takes signals. */
  readonly task: number;
  /** One whose namespaces are those that the task was given. */
  readonly anchor: number;
}

export function validConfig<Config>({ record, problems }: Parsed<Config>): Config {
  if (!record) throw new TaskConfigError(problems.map(({ message }) => message).join(" "));
  return record;
}
