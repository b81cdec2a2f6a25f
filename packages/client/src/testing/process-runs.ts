// For tests that call a driver directly.
import { readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { accepted, parseRawExecSettings } from "@drover/model";
import type { Execution, RunSpec } from "../drivers/driver.js";
import type { RawExecDriverSettings } from "../drivers/raw-exec/raw-exec.js";
import type { AllocationFolder } from "../files/folder.js";

/** A run of the task "t" of `scratchAllocation`. */
export function runSpecIn(folder: AllocationFolder, parts: Partial<RunSpec>): RunSpec {
  return {
    runId: "run",
    allocationId: "a1",
    taskName: "t",
    config: {},
    env: {},
    hostEnv: { PATH: process.env.PATH ?? "" },
    user: "",
    paths: folder.pathsOf(parts.taskName ?? "t"),
    logs: { maxFiles: 10, maxFileBytes: 1 << 20 },
    origin: {
      namespace: "default",
      jobId: "j",
      jobName: "j",
      parentJobId: "",
      groupName: "g",
      nodeId: "n1",
      nodeName: "n",
    },
    resources: { cpuMhz: 100, nodeCpuMhz: 1000, cores: [], memoryMiB: 64, memoryLimitMiB: 64 },
    network: { ports: [], namespace: undefined, dns: undefined },
    mounts: [],
    tell: () => {},
    ...parts,
  };
}

/** Without cgroups, so that a test does the same whoever runs it. */
export function rawExecSettings(stateDir: string): RawExecDriverSettings {
  return { ...accepted("raw_exec", parseRawExecSettings({ enabled: true })), stateDir, cgroups: undefined };
}

/** The IDs of the runs that a driver still has records of. */
export function runsKeptIn(stateDir: string): string[] {
  return readdirSync(stateDir).filter((name) => !/\.sh$|^launcher$/.test(name));
}

export async function outcomeOf(
  execution: Execution,
): Promise<{ stdout: string; stderr: string; code: number }> {
  const [stdout, stderr] = await Promise.all([text(execution.stdout), text(execution.stderr)]);
  return { stdout, stderr, code: await execution.exitCode() };
}
