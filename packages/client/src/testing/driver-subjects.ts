// Every driver, set up for drivers/contract.test.ts.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Dictionary, present, systemClock } from "@drover/base";
import type { Driver } from "../drivers/driver.js";
import { EcsDriver } from "../drivers/ecs/ecs.js";
import { FakeEcs, type FakeTask } from "../drivers/ecs/testing/fake-ecs.js";
import { hastyClock } from "../drivers/ecs/testing/hasty-clock.js";
import { PluginSet } from "../drivers/plugins/plugins.js";
import type { PluginProgram } from "../drivers/plugins/program.js";
import { RawExecDriver } from "../drivers/raw-exec/raw-exec.js";
import type { AllocationFolder } from "../files/folder.js";
import { identify } from "../host/processes.js";
import { readIfPresent } from "../host/system-files.js";
import {
  eventually,
  exampleProgram,
  localProgram,
  pluginSettings,
  realWorld,
  startExampleService,
} from "./example-plugin.js";
import { MemoryDisk } from "./memory-disk.js";
import { rawExecSettings } from "./process-runs.js";
import { RemoteSystem } from "./remote-system.js";
import { ScriptedDriver } from "./scripted-driver.js";

export interface DriverRig {
  readonly driver: Driver;
  /** That of the next agent. For remote tasks, it is on another node of the realm. */
  readonly successor: Driver;
  /** Of a task that runs until it is stopped or finished. */
  configOf(runId: string): Dictionary<unknown>;
  /** How many tasks run under that ID, seen from outside the driver. */
  running(runId: string): number | Promise<number>;
  /** Has the task exit by itself. */
  finish(runId: string, exitCode: number): void | Promise<void>;
  close?(): Promise<void>;
}

export interface DriverSubject {
  readonly name: string;
  readonly isRemote: boolean;
  /** `root` is removed afterwards. It holds `folder`, that of the tasks' allocation. */
  open(root: string, folder: AllocationFolder): Promise<DriverRig>;
}

export const driverSubjects: readonly DriverSubject[] = [
  {
    name: "raw_exec",
    isRemote: false,
    async open(root) {
      const settings = rawExecSettings(join(root, "raw_exec"));
      const create = (): Driver => new RawExecDriver(systemClock, settings);
      return { driver: create(), successor: create(), ...shellTasks(root) };
    },
  },
  {
    name: "ecs",
    isRemote: true,
    async open() {
      const ecs = await new FakeEcs().open();
      const world = { ...realWorld, clock: hastyClock };
      const running = (runId: string): FakeTask[] =>
        [...ecs.tasks.values()].filter(
          ({ group, lastStatus }) => group?.endsWith(runId) && lastStatus !== "STOPPED",
        );
      return {
        driver: new EcsDriver(world, ecs.settings),
        successor: new EcsDriver(world, ecs.settings),
        configOf: () => FakeEcs.CONFIG,
        running: (runId) => running(runId).length,
        finish: (runId, exitCode) => running(runId).forEach((task) => ecs.exit(task, exitCode)),
        close: () => ecs.close(),
      };
    },
  },
  {
    name: "the example plugin",
    isRemote: true,
    async open(root) {
      const socket = join(root, "service");
      const stopService = await startExampleService(socket);
      const rig = await pluginRig(root, exampleProgram(socket));
      return { ...rig, close: () => rig.close().finally(stopService) };
    },
  },
  {
    name: "a plugin whose tasks are local",
    isRemote: false,
    open: (root) => pluginRig(root, localProgram(join(root, "runs"))),
  },
  {
    name: "the scripted driver of simulations",
    isRemote: false,
    async open() {
      const driver = new ScriptedDriver(systemClock, new MemoryDisk(systemClock));
      return {
        driver,
        successor: driver,
        configOf: () => ({}),
        running: (runId) => driver.running.filter(({ spec }) => spec.runId === runId).length,
        finish: (runId, exitCode) => driver.running.find(({ spec }) => spec.runId === runId)?.exit(exitCode),
      };
    },
  },
  {
    name: "the remote driver of simulations",
    isRemote: true,
    async open() {
      const system = new RemoteSystem(systemClock);
      system.latencyMs = () => 0;
      return {
        driver: system.driver(),
        successor: system.driver(),
        configOf: () => ({}),
        running: (runId) => system.running.filter(({ token }) => token === runId).length,
        finish: (runId, exitCode) => system.tasks.get(runId)?.end(exitCode),
      };
    },
  },
];

/** The successor has a process of its own, which knows none of the first's watches. */
async function pluginRig(root: string, program: PluginProgram): Promise<Required<DriverRig>> {
  const open = (name: string): Promise<PluginSet> =>
    PluginSet.open(realWorld, pluginSettings(join(root, name), program));
  const sets = await Promise.all([open("one"), open("two")]);
  const driverOf = async ({ drivers }: PluginSet): Promise<Driver> => {
    const driver = present(drivers[0], "the plugin has a driver");
    await eventually(async () => (await driver.fingerprint()).health === "healthy");
    return driver;
  };
  return {
    driver: await driverOf(sets[0]),
    successor: await driverOf(sets[1]),
    ...shellTasks(root),
    async close() {
      await Promise.all(sets.map((set) => set.close()));
    },
  };
}

/** Tasks that note their pids, and exit with the code that appears in a file, or when the folder goes. */
export function shellTasks(root: string): Pick<DriverRig, "configOf" | "running" | "finish"> {
  const script =
    'echo $$ >>"$0.pids"; while [ -e "$0.pids" ] && [ ! -e "$0" ]; do sleep 0.02; done; exit $(cat "$0")';
  const folder = join(root, "tasks");
  mkdirSync(folder);
  return {
    configOf: (runId) => ({ command: "sh", args: ["-c", script, join(folder, runId)] }),
    running: (runId) =>
      (readIfPresent(join(folder, `${runId}.pids`))?.match(/\d+/g) ?? []).filter((pid) =>
        identify(Number(pid)),
      ).length,
    finish(runId, exitCode) {
      writeFileSync(join(folder, `${runId}.new`), String(exitCode));
      renameSync(join(folder, `${runId}.new`), join(folder, runId));
    },
  };
}
