import { type Dictionary, quote } from "@drover/base";
import { type DockerConfig, readUlimit } from "@drover/model";
import { type RunResources, TaskConfigError } from "../../driver.js";

const MIB = 1 << 20;
// The kernel's bounds.
const [FEWEST_SHARES, MOST_SHARES] = [2, 262_144];
const SHORTEST_QUOTA_MICROS = 1000;

/** Fields of a container's `HostConfig`. */
export function limitsOf(
  config: DockerConfig,
  resources: RunResources,
  coreCount: number,
): Dictionary<unknown> {
  const { cpuMhz, nodeCpuMhz, cores, memoryMiB } = resources;
  const limitMiB = Math.max(resources.memoryLimitMiB, config.memory_hard_limit);
  const quota = Math.round((cpuMhz / nodeCpuMhz) * coreCount * config.cpu_cfs_period);
  return {
    // The swap limit counts memory too, so this allows none.
    ...(limitMiB < Infinity && { Memory: limitMiB * MIB, MemorySwap: limitMiB * MIB }),
    ...(limitMiB > memoryMiB && { MemoryReservation: memoryMiB * MIB }),
    CpuShares: Math.min(Math.max(cpuMhz, FEWEST_SHARES), MOST_SHARES),
    ...(config.cpu_hard_limit && {
      CpuPeriod: config.cpu_cfs_period,
      CpuQuota: Math.max(quota, SHORTEST_QUOTA_MICROS),
    }),
    CpusetCpus: config.cpuset_cpus || cores.join(","),
    OomScoreAdj: config.oom_score_adj,
    ShmSize: config.shm_size,
    StorageOpt: config.storage_opt,
    Ulimits: Object.entries(config.ulimit).map(([Name, text]) => {
      const limit = readUlimit(text);
      if (!limit) throw new TaskConfigError(`ulimit ${quote(text)} is not a limit.`);
      return { Name, Soft: limit.soft, Hard: limit.hard };
    }),
  };
}
