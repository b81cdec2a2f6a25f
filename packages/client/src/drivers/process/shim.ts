// Launches task-shim.sh, whose opening comment describes what passes between the two.
import type { RunSpec } from "../driver.js";
import { openLog, openLogFolder } from "../log-files.js";
import { type Entry, inOwnSession, listenTo, type Spawned, spawnScript } from "./entry.js";

export interface Launch extends Entry {
  readonly spec: RunSpec;
  readonly runFolder: string;
  readonly tracker: string | undefined;
}

/** It starts nothing until it is released, and takes the end of its socket as the word to exit. */
export async function spawnShim(launch: Launch): Promise<Spawned> {
  const { spec } = launch;
  using logFolder = openLogFolder(spec);
  using stdout = spec.logs && openLog(spec, "stdout", spec.logs);
  using stderr = spec.logs && openLog(spec, "stderr", spec.logs);
  const shim = await spawnScript("task-shim.sh", inOwnSession(launch), launch, {
    cwd: logFolder.path,
    stdio: ["ignore", "ignore", "ignore", "pipe", stdout?.fd ?? "ignore", stderr?.fd ?? "ignore"],
    env: {
      RUN: launch.runFolder,
      CGROUP: launch.tracker,
      LOG_NAME: spec.taskName,
      LOG_BYTES: spec.logs?.maxFileBytes.toString(),
      LOG_FILES: spec.logs?.maxFiles.toString(),
      STDOUT_INDEX: stdout?.index.toString(),
      STDOUT_USED: stdout?.usedBytes.toString(),
      STDERR_INDEX: stderr?.index.toString(),
      STDERR_USED: stderr?.usedBytes.toString(),
    },
  });
  shim.child.unref();
  return shim;
}

/** Lets it start the task, and resolves when it has. */
export async function release({ socket }: Spawned): Promise<void> {
  const reports = listenTo(socket);
  socket.write("go\n");
  if ((await reports.told("started")) === undefined)
    throw new Error(`the task could not be launched: ${reports.complaint()}`);
}
