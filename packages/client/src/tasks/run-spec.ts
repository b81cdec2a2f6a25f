import { type Dictionary, lookUp, present } from "@drover/base";
import type { TaskContext } from "../allocations/context.js";
import type { RunResources, RunSpec, RunWatcher } from "../drivers/driver.js";
import { PATHS_INSIDE } from "../files/layout.js";
import { type Environment, taskEnvironment } from "./environment.js";
import { driverMessage } from "./events.js";
import { interpolateConfig, interpolator } from "./interpolation.js";

const MIB = 1024 * 1024;

/** What a driver is told to run. Throws a `TaskConfigError` for a variable that does not exist. */
export function runSpec(context: TaskContext, runId: string, deviceEnv: Dictionary<string> = {}): RunSpec {
  const { allocation, task } = context;
  const { node, assignment, job } = allocation;
  const { env, variables } = environmentOf(context, deviceEnv);
  const { ID: nodeId, Name: nodeName } = node.fingerprint();
  return {
    runId,
    config: interpolateConfig(task.Config ?? {}, variables),
    env,
    hostEnv: inheritedBy(context),
    user: interpolator()(task.User, (name) => variables.get(name)),
    origin: {
      namespace: job.Namespace,
      jobId: job.ID,
      jobName: job.Name,
      parentJobId: job.ParentID,
      groupName: assignment.TaskGroup,
      nodeId,
      nodeName,
    },
    resources: resourcesOf(context),
    network: { ports: assignment.AllocatedResources.Shared.Ports, namespace: undefined, dns: undefined },
    mounts: [],
    tell: (message, details) => context.note(driverMessage(message, details)),
    ...runWatcher(context),
  };
}

export function runWatcher({ allocation: { assignment, folder }, task }: TaskContext): RunWatcher {
  const { Disabled, MaxFiles, MaxFileSizeMB } = task.LogConfig;
  return {
    allocationId: assignment.ID,
    taskName: task.Name,
    paths: folder.pathsOf(task.Name),
    logs: Disabled ? undefined : { maxFiles: MaxFiles, maxFileBytes: MaxFileSizeMB * MIB },
  };
}

/** Its paths are those that the task sees. */
export function environmentOf(context: TaskContext, deviceEnv: Dictionary<string> = {}): Environment {
  const { allocation, task, driver } = context;
  const { node, assignment, job, group, folder } = allocation;
  return taskEnvironment({
    node: node.fingerprint(),
    region: node.region,
    assignment,
    job,
    group,
    task,
    paths: driver.capabilities.fileIsolation === "none" ? folder.pathsOf(task.Name) : PATHS_INSIDE,
    hostEnv: inheritedBy(context),
    deviceEnv,
  });
}

function inheritedBy({ allocation, driver }: TaskContext): Dictionary<string> {
  return driver.capabilities.fileIsolation === "image" ? {} : allocation.node.host.environment;
}

function resourcesOf({ allocation: { node, assignment }, task }: TaskContext): RunResources {
  const share = lookUp(assignment.AllocatedResources.Tasks, task.Name);
  const { Cpu, Memory } = present(share, "an allocation has a share for each task");
  return {
    cpuMhz: Cpu.CpuShares,
    nodeCpuMhz: node.fingerprint().NodeResources.Cpu.CpuShares,
    cores: Cpu.ReservedCores,
    memoryMiB: Memory.MemoryMB,
    memoryLimitMiB: Memory.MemoryMaxMB < 0 ? Infinity : Math.max(Memory.MemoryMB, Memory.MemoryMaxMB),
  };
}
