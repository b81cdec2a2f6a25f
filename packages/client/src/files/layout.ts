// Where an allocation's files are. Jobs rely on this layout, which is Nomad's.
import { join } from "node:path";

export interface TaskPaths {
  /** `alloc/`, which all the tasks of a group share. */
  readonly shared: string;
  readonly logs: string;
  readonly task: string;
  readonly local: string;
  readonly secrets: string;
}

export type LogStream = "stdout" | "stderr";

export const SHARED_FOLDER = "alloc";
export const LOG_FOLDER = `${SHARED_FOLDER}/logs`;
export const DATA_FOLDER = `${SHARED_FOLDER}/data`;
export const SECRETS_FOLDER = "secrets";

/** Where a task with files of its own sees these folders. */
export const PATHS_INSIDE = { shared: "/alloc", local: "/local", secrets: "/secrets" } as const;

export function taskPaths(root: string, taskName: string): TaskPaths {
  return {
    shared: join(root, SHARED_FOLDER),
    logs: join(root, LOG_FOLDER),
    task: join(root, taskName),
    local: join(root, taskName, "local"),
    secrets: join(root, taskName, SECRETS_FOLDER),
  };
}

/** What a sticky disk passes on, relative to the allocation's folder. */
export function keptFolders(taskNames: readonly string[]): string[] {
  return [DATA_FOLDER, ...taskNames.map((name) => `${name}/local`)];
}

export function logFileName(taskName: string, stream: LogStream, index: number): string {
  return `${taskName}.${stream}.${index}`;
}

/** The indexes of a task's log files among `names`, oldest first. */
export function logIndexes(names: readonly string[], taskName: string, stream: LogStream): number[] {
  const prefix = `${taskName}.${stream}.`;
  return names
    .filter((name) => name.startsWith(prefix) && /^(0|[1-9]\d{0,14})$/.test(name.slice(prefix.length)))
    .map((name) => Number(name.slice(prefix.length)))
    .sort((a, b) => a - b);
}
