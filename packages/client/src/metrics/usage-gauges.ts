// What the machine and its tasks use, as metrics. CPU use is the mean since the scrape before.
import type { CoreStats, ResourceUsage } from "@drover/api";
import { type Gauge, gauge } from "@drover/base";
import type { AllocationRunner } from "../allocations/allocation-runner.js";
import type { NodeContext } from "../allocations/context.js";
import { shareOf } from "../tasks/run-spec.js";
import type { TaskRunner } from "../tasks/task-runner.js";
import { coreStats } from "./machine.js";
import { coreMhzOf } from "./node.js";
import { Sampler } from "./sampler.js";
import { readTasks, totalOf, type Use, useOf } from "./tasks.js";

const MIB = 1 << 20;

type Figures = Readonly<Record<string, number | undefined>>;

export function hostGauges(node: NodeContext): () => Promise<Gauge[]> {
  const { meter } = node.host;
  const cores = new Sampler(node.world.clock, () => meter.coreTimes());
  return async () => {
    const [{ before, after }, { Memory, DiskStats, Uptime }] = await Promise.all([
      cores.sample(),
      meter.levels(),
    ]);
    return [
      gauge("nomad.client.uptime", Uptime),
      ...family("host.memory", {
        total: Memory.Total,
        available: Memory.Available,
        used: Memory.Used,
        free: Memory.Free,
      }),
      ...coreStats(before, after, coreMhzOf(node.fingerprint())).flatMap(coreGauges),
      ...DiskStats.flatMap(({ Device, Size, Used, Available, UsedPercent, InodesUsedPercent }) =>
        family(
          "host.disk",
          {
            size: Size,
            used: Used,
            available: Available,
            used_percent: UsedPercent,
            inodes_percent: InodesUsedPercent,
          },
          { disk: Device },
        ),
      ),
    ];
  };
}

export function taskGauges(
  node: NodeContext,
  allocations: () => Iterable<AllocationRunner>,
): () => Promise<Gauge[]> {
  const allTasks = (): TaskRunner[] => [...allocations()].flatMap(({ tasks }) => tasks);
  const sampler = new Sampler(node.world.clock, () => readTasks(node.world, allTasks()));
  return async () => {
    const outcomes = allTasks().flatMap(outcomeGauges);
    if (!allTasks().some(({ isRunning }) => isRunning)) return outcomes;
    const sample = await sampler.sample();
    const coreMhz = coreMhzOf(node.fingerprint());
    return outcomes.concat(
      allTasks().flatMap((task) => {
        const use = useOf(task, sample);
        return use ? gaugesOf(task, use, totalOf([use], coreMhz).CpuStats) : [];
      }),
    );
  };
}

/** Nomad counts these as they happen. A task's record has the same figures, and outlasts the agent. */
function outcomeGauges(task: TaskRunner): Gauge[] {
  const { State, Failed, Restarts, Events } = task.record.state;
  const figures = {
    running: Number(State === "running"),
    complete: Number(State === "dead" && !Failed),
    failed: Number(Failed),
    restart: Restarts,
    oom_killed: Number(Events.some(({ Details }) => Details["oom_killed"] === "true")),
  };
  return family("allocs", figures, labelsOf(task));
}

function labelsOf(task: TaskRunner): Gauge["labels"] {
  const { assignment, job } = task.allocation;
  return {
    job: job.Name,
    task_group: assignment.TaskGroup,
    alloc_id: assignment.ID,
    task: task.name,
    namespace: job.Namespace,
    ...(job.ParentID !== "" && { parent_id: job.ParentID }),
  };
}

function gaugesOf(task: TaskRunner, use: Use, cpu: ResourceUsage["CpuStats"]): Gauge[] {
  const { Cpu, Memory } = shareOf(task);
  const labels = labelsOf(task);
  const memory = {
    rss: use.rssBytes,
    swap: use.swapBytes,
    cache: use.cacheBytes,
    usage: use.totalBytes,
    max_usage: use.peakBytes,
    allocated: Memory.MemoryMB * MIB,
    max_allocated: Memory.MemoryMaxMB > 0 ? Memory.MemoryMaxMB * MIB : undefined,
  };
  const processor = {
    total_percent: cpu.Percent,
    user: cpu.UserMode,
    system: cpu.SystemMode,
    total_ticks: cpu.TotalTicks,
    throttled_periods: cpu.ThrottledPeriods,
    throttled_time: cpu.ThrottledTime,
    allocated: Cpu.CpuShares,
  };
  return [...family("allocs.memory", memory, labels), ...family("allocs.cpu", processor, labels)];
}

function coreGauges({ CPU, User, System, Idle, TotalPercent, TotalTicks }: CoreStats): Gauge[] {
  const totals = { total: TotalPercent, total_percent: TotalPercent, total_ticks: TotalTicks };
  return family("host.cpu", { user: User, system: System, idle: Idle, ...totals }, { cpu: CPU });
}

/** What is not measured is not published. */
function family(prefix: string, figures: Figures, labels: Gauge["labels"] = {}): Gauge[] {
  return Object.entries(figures).flatMap(([name, value]) =>
    value === undefined ? [] : gauge(`nomad.client.${prefix}.${name}`, value, labels),
  );
}
