// The API's figures of what the machine and an allocation's tasks use, measured when somebody asks.
import type { AllocationUsage, HostUsage, NodeHandlers } from "@drover/api";
import { coreStats } from "../metrics/machine.js";
import { coreMhzOf } from "../metrics/node.js";
import { sampleNow } from "../metrics/sampler.js";
import { readTasks, totalOf, useOf } from "../metrics/tasks.js";
import { taskNamed } from "../tasks/named.js";
import type { Allocations } from "./allocations.js";
import type { NodeContext } from "./context.js";

export function usageHandlers(
  node: NodeContext,
  allocations: Allocations,
): NodeHandlers<"allocations.stats" | "nodes.stats"> {
  const { world, host } = node;
  const { clock } = world;
  return {
    async *"allocations.stats"({ id, task: only }, signal) {
      const { tasks: all } = allocations.find(id);
      const tasks = only === "" ? all : [taskNamed(all, only)];
      const sample = await sampleNow(clock, () => readTasks(world, tasks), signal);
      const uses = tasks.flatMap((task) => {
        const use = useOf(task, sample);
        return use ? { name: task.name, ...use } : [];
      });
      const coreMhz = coreMhzOf(node.fingerprint());
      const Timestamp = clock.now();
      const usage: AllocationUsage = {
        ResourceUsage: totalOf(uses, coreMhz),
        Tasks: Object.fromEntries(
          uses.map((use) => [use.name, { ResourceUsage: totalOf([use], coreMhz), Pids: null, Timestamp }]),
        ),
        Timestamp,
      };
      yield Buffer.from(JSON.stringify(usage));
    },

    async *"nodes.stats"({ tasks: withTasks }, signal) {
      const tasks = withTasks ? [...allocations.runners].flatMap((runner) => runner.tasks) : [];
      const [{ before, after }, sample] = await Promise.all([
        sampleNow(clock, () => host.meter.coreTimes(), signal),
        sampleNow(clock, () => readTasks(world, tasks), signal),
      ]);
      const coreMhz = coreMhzOf(node.fingerprint());
      const CPU = coreStats(before, after, coreMhz);
      const usage: HostUsage = {
        ...(await host.meter.levels()),
        CPU,
        CPUTicksConsumed: CPU.reduce((sum, { TotalTicks }) => sum + TotalTicks, 0),
        AllocDirStats: await host.disk.usage(),
        DeviceStats: [],
        ...(withTasks && {
          TaskUsage: totalOf(
            tasks.flatMap((task) => useOf(task, sample) ?? []),
            coreMhz,
          ),
        }),
        Timestamp: clock.now(),
      };
      yield Buffer.from(JSON.stringify(usage));
    },
  };
}
