// The processors that the agent, and so its tasks, may use.
import os from "node:os";
import { parseCoreRanges } from "@drover/model";
import { readIfReadable } from "../host/system-files.js";
import type { HostFacts } from "./host.js";

/** Assumed where the machine does not tell, as many ARM servers do not. */
const DEFAULT_CORE_MHZ = 1000;
const SYSTEM = "/sys/devices/system";

export interface CpuSettings {
  /** It replaces what is detected, unless it is 0. */
  readonly cpuTotalMhz?: number;
  /** The cores that tasks may have to themselves; by default, all. */
  readonly reservableCores?: readonly number[] | undefined;
}

export function probeCpu({ cpuTotalMhz, reservableCores }: CpuSettings, read = readIfReadable): HostFacts {
  const listIn = (text: string | undefined): readonly number[] | undefined =>
    text === undefined ? undefined : parseCoreRanges(text.trim());
  const cpus = os.cpus();
  const online =
    listIn(read(`${SYSTEM}/cpu/online`)) ??
    Array.from({ length: cpus.length || os.availableParallelism() }, (_, core) => core);
  // Its cpuset and its affinity together. The list can have cores that are not plugged in.
  const allowed = listIn(/^Cpus_allowed_list:(.*)/m.exec(read("/proc/self/status") ?? "")?.[1]);
  const cores = online.filter((core) => allowed?.includes(core) ?? true);

  // The current speed drifts with load, so the highest comes first.
  const highestMhz = Number(read(`${SYSTEM}/cpu/cpu${cores[0]}/cpufreq/cpuinfo_max_freq`)) / 1000;
  const statedMhz = Number(/^cpu MHz\s*: (\S+)/m.exec(read("/proc/cpuinfo") ?? "")?.[1]);
  const coreMhz = Math.floor(highestMhz || statedMhz || cpus[0]?.speed || DEFAULT_CORE_MHZ);
  const totalMhz = cpuTotalMhz || coreMhz * cores.length;
  const numaNodes = listIn(read(`${SYSTEM}/node/online`)) ?? [];
  return {
    attributes: {
      "cpu.modelname": cpus[0]?.model ?? "unknown",
      "cpu.frequency": String(coreMhz),
      "cpu.numcores": String(cores.length),
      "cpu.reservablecores": String(cores.filter((core) => reservableCores?.includes(core) ?? true).length),
      "cpu.totalcompute": String(totalMhz),
      "cpu.usablecompute": String(totalMhz),
      "numa.node.count": String(numaNodes.length || 1),
      ...Object.fromEntries(
        numaNodes.map((node) => [
          `numa.node${node}.cores`,
          read(`${SYSTEM}/node/node${node}/cpulist`)?.trim() ?? "",
        ]),
      ),
    },
    cpu: { totalMhz, cores },
  };
}
