// Starts tasks as processes of this machine, each under a shell shim that outlives the agent, and finds them again.
import { join, resolve } from "node:path";
import { type Clock, present } from "@drover/base";
import type { CgroupParent } from "../../host/cgroup-parent.js";
import { SessionCensus } from "../../host/process-usage.js";
import { bootId, identify } from "../../host/processes.js";
import { TaskCgroup } from "../../host/task-cgroup.js";
import type { Launcher, Run, RunQuery, RunSpec } from "../driver.js";
import { type Installation, installScripts, type Spawned } from "./entry.js";
import { findTools, type Tools } from "./programs.js";
import { RunFolder } from "./run-folder.js";
import type { Runtime } from "./runtime.js";
import { ShimRun, type ShimRunParts } from "./shim-run.js";
import { release, spawnShim } from "./shim.js";

export interface ShimSettings {
  /** A folder of the driver's own, for the shim and its records. */
  readonly stateDir: string;
  /** Undefined runs tasks without cgroups. */
  readonly cgroups: CgroupParent | undefined;
  /** By default, they are looked for. */
  readonly tools?: Tools;
}

export class ShimLauncher implements Launcher {
  readonly #clock: Clock;
  readonly #census: SessionCensus;
  readonly #settings: ShimSettings;
  readonly #runtime: Runtime;
  readonly #bootId = bootId();
  #installation: Installation | undefined;

  constructor(clock: Clock, settings: ShimSettings, runtime: Runtime) {
    this.#clock = clock;
    this.#census = new SessionCensus(clock);
    this.#settings = { ...settings, stateDir: resolve(settings.stateDir) };
    this.#runtime = runtime;
  }

  readonly install = async (): Promise<Installation> => {
    if (this.#installation) return this.#installation;
    const { stateDir: folder, tools = await findTools() } = this.#settings;
    installScripts(folder);
    return (this.#installation = { tools, folder });
  };

  async start(spec: RunSpec): Promise<Run> {
    const installation = await this.install();
    const folder = this.#folderOf(spec.runId);
    const cgroupFolders = this.#settings.cgroups?.foldersOf(spec.allocationId, spec.taskName) ?? {};
    const cgroup = new TaskCgroup(this.#clock, cgroupFolders);
    let shim: Spawned | undefined;
    try {
      folder.create();
      const invocation = await this.#runtime.task(spec, folder.path, installation.tools);
      const entry = { ...installation, invocation, entrances: cgroup.entrances() };
      shim = await spawnShim({ ...entry, spec, runFolder: folder.path, tracker: cgroup.tracker });
      const { unified = "", ...v1Cgroups } = cgroupFolders;
      const identity = present(identify(shim.pid), "a shim waits to be released");
      const record = { bootId: this.#bootId, shim: identity, cgroup: unified, v1Cgroups };
      folder.saveRecord(record);
      await cgroup.create(spec.resources);
      await release(shim);
      return this.#runOf({ folder, record, sameBoot: true, child: shim.child });
    } catch (error) {
      await cgroup.remove();
      await folder.remove();
      throw error;
    } finally {
      shim?.socket.destroy();
    }
  }

  async recover({ runId }: RunQuery, signal: AbortSignal): Promise<Run | undefined> {
    const folder = this.#folderOf(runId);
    const record = folder.record();
    if (!record) {
      // No shim starts a task before the record is saved.
      await folder.remove();
      return undefined;
    }
    const sameBoot = record.bootId === this.#bootId;
    const run = this.#runOf({ folder, record, sameBoot });
    if (folder.exit() ? folder.hasStarted() : sameBoot && (await run.started(signal))) return run;
    await run.destroy();
    return undefined;
  }

  #runOf(parts: Omit<ShimRunParts, "clock" | "census" | "runtime" | "install">): ShimRun {
    return new ShimRun({
      clock: this.#clock,
      census: this.#census,
      runtime: this.#runtime,
      install: this.install,
      ...parts,
    });
  }

  #folderOf(runId: string): RunFolder {
    return new RunFolder(join(this.#settings.stateDir, runId));
  }
}
