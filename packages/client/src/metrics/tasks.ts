// What tasks use, from their drivers' counters to the API's figures.
import type { ResourceUsage } from "@drover/api";
import { type Clock, millis, type World } from "@drover/base";
import type { RunUsage } from "../drivers/driver.js";
import type { TaskRunner } from "../tasks/task-runner.js";
import type { Sample } from "./sampler.js";

/** So that a node with hundreds of tasks floods neither a daemon nor its own thread pool. */
const MOST_AT_ONCE = 16;
/** A driver that hangs costs its tasks' figures, and not the whole answer. */
const PATIENCE_MS = 2000;

interface Reading extends RunUsage {
  readonly atMs: number;
}

/** By the ID of the run, since counters start again with each. */
export type Readings = ReadonlyMap<string, Reading>;

/** A run's latest counters, with its CPU use in percent of one core. */
export interface Use extends RunUsage {
  readonly userPercent: number;
  readonly systemPercent: number;
}

export async function readTasks({ clock, log }: World, tasks: readonly TaskRunner[]): Promise<Readings> {
  const readings = new Map<string, Reading>();
  const running = tasks.filter(({ isRunning }) => isRunning);
  const waiting = running.values();
  let isLate = false;
  async function readInTurn(): Promise<void> {
    for (const task of waiting) {
      const { run } = task.record;
      const usage = await task
        .usage()
        .catch((err: unknown) => log.debug({ err, task: task.name }, "cannot measure the task"));
      if (isLate) return;
      if (run && usage) readings.set(run.id, { atMs: clock.monotonicMs(), ...usage });
    }
  }
  await atMost(clock, PATIENCE_MS, Promise.all(running.slice(0, MOST_AT_ONCE).map(readInTurn)));
  isLate = true;
  return readings;
}

export function useOf({ record: { run } }: TaskRunner, { before, after }: Sample<Readings>): Use | undefined {
  const now = run && after.get(run.id);
  if (!now) return undefined;
  const earlier = before.get(run.id) ?? now;
  // A total falls when a process of the task is reaped elsewhere.
  const percent = (mode: "userMs" | "systemMs"): number =>
    (100 * Math.max(0, now[mode] - earlier[mode])) / Math.max(1, now.atMs - earlier.atMs);
  return { userPercent: percent("userMs"), systemPercent: percent("systemMs"), ...now };
}

export function totalOf(uses: readonly Use[], coreMhz: number): ResourceUsage {
  const sum = (key: keyof Use): number => uses.reduce((all, one) => all + (one[key] ?? 0), 0);
  const measured = (names: Record<string, keyof Use>): string[] =>
    Object.entries(names).flatMap(([name, key]) => (uses.some((one) => one[key] !== undefined) ? name : []));
  const Percent = sum("userPercent") + sum("systemPercent");
  return {
    MemoryStats: {
      RSS: sum("rssBytes"),
      Cache: sum("cacheBytes"),
      Swap: sum("swapBytes"),
      Usage: sum("totalBytes"),
      MaxUsage: sum("peakBytes"),
      MappedFile: 0,
      KernelUsage: 0,
      KernelMaxUsage: 0,
      Measured: measured({
        RSS: "rssBytes",
        Cache: "cacheBytes",
        Swap: "swapBytes",
        Usage: "totalBytes",
        "Max Usage": "peakBytes",
      }),
    },
    CpuStats: {
      UserMode: sum("userPercent"),
      SystemMode: sum("systemPercent"),
      Percent,
      TotalTicks: (Percent / 100) * coreMhz,
      ThrottledPeriods: sum("throttledPeriods"),
      ThrottledTime: millis(sum("throttledMs")),
      Measured: measured({
        "System Mode": "systemMs",
        "User Mode": "userMs",
        Percent: "userMs",
        "Throttled Periods": "throttledPeriods",
        "Throttled Time": "throttledMs",
      }),
    },
    DeviceStats: [],
  };
}

function atMost(clock: Clock, timeoutMs: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.after(timeoutMs, resolve);
    void work.finally(cancel).then(() => resolve());
  });
}
