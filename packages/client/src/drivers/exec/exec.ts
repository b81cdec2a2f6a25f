// Runs a command in a sandbox: a root, pids and ipc of its own, no privileges, and a cgroup.
import { join, resolve } from "node:path";
import { type Clock, DroverError, messageOf } from "@drover/base";
import { isRoot } from "../../host/processes.js";
import { runTool } from "../../host/tools.js";
import type { Driver, DriverFingerprint, Run, RunQuery, RunSpec } from "../driver.js";
import { requireTool } from "../process/programs.js";
import { ShimLauncher, type ShimSettings } from "../process/shim-launcher.js";
import { installKit } from "./launcher-kit.js";
import { sandboxRuntime, type SandboxSettings } from "./sandbox-runtime.js";
import { overlayRehearsal, rehearsal } from "./sandbox.js";

export interface ExecDriverSettings extends ShimSettings, SandboxSettings {}

export class ExecDriver implements Driver {
  readonly name = "exec";
  readonly capabilities = {
    signals: true,
    fileIsolation: "chroot",
    mounts: true,
    groupNetworks: true,
    remoteTasks: false,
  } as const;
  readonly #settings: ExecDriverSettings;
  readonly #launcher: ShimLauncher;
  readonly #kit: string;
  #rehearsed: Promise<void> | undefined;
  #canOverlay = false;

  constructor(clock: Clock, settings: ExecDriverSettings) {
    this.#settings = settings;
    this.#kit = join(resolve(settings.stateDir), "launcher");
    const runtime = sandboxRuntime(settings, { kit: this.#kit, canOverlay: () => this.#canOverlay });
    this.#launcher = new ShimLauncher(clock, settings, runtime);
  }

  async fingerprint(): Promise<DriverFingerprint> {
    const unusable = (health: "undetected" | "unhealthy", description: string): DriverFingerprint => ({
      health,
      description,
      attributes: {},
    });
    if (process.platform !== "linux") return unusable("undetected", "exec needs Linux");
    if (!isRoot()) return unusable("undetected", "exec needs the agent to run as root");
    if (!this.#settings.cgroups?.canLimit)
      return unusable(
        "unhealthy",
        "exec needs cgroups that the agent can make, with the memory and cpu controllers",
      );
    try {
      await (this.#rehearsed ??= this.#rehearse());
      return { health: "healthy", description: "Healthy", attributes: { "driver.exec": "true" } };
    } catch (error) {
      // The operator may yet install what is missing.
      this.#rehearsed = undefined;
      return unusable("unhealthy", messageOf(error));
    }
  }

  async start(spec: RunSpec): Promise<Run> {
    const { health, description } = await this.fingerprint();
    if (health !== "healthy") throw new DroverError("invalid", description);
    return this.#launcher.start(spec);
  }

  recover(query: RunQuery, signal: AbortSignal): Promise<Run | undefined> {
    return this.#launcher.recover(query, signal);
  }

  /** Containers, old tools and security modules can each stand in the way, so only building a sandbox tells. */
  async #rehearse(): Promise<void> {
    const { tools } = await this.#launcher.install();
    requireTool(tools, "bwrap");
    await installKit(this.#kit, tools);
    const run = ([program = "", ...args]: string[]): Promise<string> => runTool(program, args);
    const [sandbox, overlay] = await Promise.allSettled(
      [rehearsal(this.#kit, tools), overlayRehearsal(this.#kit, tools)].map(run),
    );
    if (sandbox?.status === "rejected")
      throw new Error(`cannot build a sandbox: ${messageOf(sandbox.reason)}`);
    this.#canOverlay = overlay?.status === "fulfilled";
  }
}
