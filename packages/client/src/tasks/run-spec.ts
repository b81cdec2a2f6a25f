import { type Dictionary, lookUp, present } from "@drover/base";
import type { AllocatedTaskResources } from "@drover/model";
import type { AllocationContext, TaskContext } from "../allocations/context.js";
import { meshVariables } from "../connect/variables.js";
import { consulTokenVariables } from "../consul/variables.js";
import type { RunResources, RunSpec, RunWatcher } from "../drivers/driver.js";
import { PATHS_INSIDE } from "../files/layout.js";
import { identityVariables } from "../identity/variables.js";
import { pluginMounts, pluginVariables } from "../storage/plugin-task.js";
import { vaultVariables } from "../vault/variables.js";
import {
  type Circumstances,
  type Environment,
  type GroupCircumstances,
  taskEnvironment,
} from "./environment.js";
import { driverMessage } from "./events.js";
import { interpolateConfig, interpolator } from "./interpolation.js";
import { mountsOf } from "./mounts.js";
import { networkOf } from "./network.js";

const MIB = 1024 * 1024;

/** What a driver is told to run. Throws a `TaskConfigError` for a variable that does not exist. */
export function runSpec(context: TaskContext, runId: string, deviceEnv: Dictionary<string> = {}): RunSpec {
  const { allocation, task } = context;
  const { node, assignment, job } = allocation;
  const { env, variables } = environmentOf(context, deviceEnv);
  const interpolate = interpolator();
  const fill = (text: string): string => interpolate(text, (name) => variables.get(name));
  const { ID: nodeId, Name: nodeName } = node.fingerprint();
  const user = fill(task.User);
  node.host.checkUser?.(task.Driver, user);
  return {
    runId,
    config: interpolateConfig(task.Config ?? {}, variables),
    env,
    hostEnv: inheritedBy(context),
    user,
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
    network: networkOf(context, fill),
    mounts: [...pluginMounts(context), ...mountsOf(context, fill)],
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
export function environmentOf(
  context: TaskContext,
  deviceEnv: Dictionary<string> = {},
  templateEnv = context.templates?.variables,
): Environment {
  const { allocation, task } = context;
  const paths = pathsSeenBy(context);
  return taskEnvironment({
    ...circumstancesOf(allocation),
    task,
    paths,
    hostEnv: inheritedBy(context),
    deviceEnv,
    templateEnv,
    secrets: context.secrets,
    identityEnv: {
      ...identityVariables(context, paths.secrets),
      ...consulTokenVariables(context),
      ...vaultVariables(context),
      ...meshVariables(context, paths),
      ...pluginVariables(context),
    },
  });
}

export function pathsSeenBy({ allocation, task, driver }: TaskContext): Circumstances["paths"] {
  return driver.capabilities.fileIsolation === "none" ? allocation.folder.pathsOf(task.Name) : PATHS_INSIDE;
}

export function userOf(context: TaskContext): string {
  return taskInterpolator(context)(context.task.User);
}

/** Fills in a setting of the task. A reference to an unknown variable stays as it is. */
export function taskInterpolator(context: TaskContext): (text: string) => string {
  const { variables } = environmentOf(context, context.record.deviceEnv);
  const interpolate = interpolator();
  return (text) => interpolate(text, (name) => variables.get(name));
}

export function circumstancesOf({
  node,
  assignment,
  job,
  group,
  network,
}: AllocationContext): GroupCircumstances {
  return { node: node.fingerprint(), region: node.region, assignment, job, group, network: network?.status };
}

export function shareOf({ allocation: { assignment }, task }: TaskContext): AllocatedTaskResources {
  const share = lookUp(assignment.AllocatedResources.Tasks, task.Name);
  return present(share, "an allocation has a share for each task");
}

function inheritedBy({ allocation, driver }: TaskContext): Dictionary<string> {
  return driver.capabilities.fileIsolation === "image" ? {} : allocation.node.host.environment;
}

function resourcesOf(context: TaskContext): RunResources {
  const { node } = context.allocation;
  const { Cpu, Memory } = shareOf(context);
  return {
    cpuMhz: Cpu.CpuShares,
    nodeCpuMhz: node.fingerprint().NodeResources.Cpu.CpuShares,
    cores: Cpu.ReservedCores.length > 0 ? Cpu.ReservedCores : node.sharedCores.current,
    memoryMiB: Memory.MemoryMB,
    memoryLimitMiB: Memory.MemoryMaxMB < 0 ? Infinity : Math.max(Memory.MemoryMB, Memory.MemoryMaxMB),
  };
}
