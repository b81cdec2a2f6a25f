// Runs a command on the host, held to its resources but with no isolation.
import { type Clock, DroverError } from "@drover/base";
import type { RawExecSettings } from "@drover/model";
import type { Driver, DriverFingerprint, Run, RunQuery, RunSpec } from "../driver.js";
import type { AccountRules } from "../process/account.js";
import { ShimLauncher, type ShimSettings } from "../process/shim-launcher.js";
import { hostRuntime } from "./host-runtime.js";

export interface RawExecDriverSettings extends ShimSettings, RawExecSettings, AccountRules {}

export class RawExecDriver implements Driver {
  readonly name = "raw_exec";
  readonly capabilities = {
    signals: true,
    fileIsolation: "none",
    groupNetworks: true,
    remoteTasks: false,
  } as const;
  readonly #settings: RawExecDriverSettings;
  readonly #launcher: ShimLauncher;

  constructor(clock: Clock, settings: RawExecDriverSettings) {
    this.#settings = { ...settings, cgroups: settings.no_cgroups ? undefined : settings.cgroups };
    this.#launcher = new ShimLauncher(clock, this.#settings, hostRuntime(settings));
  }

  async fingerprint(): Promise<DriverFingerprint> {
    const { enabled, cgroups } = this.#settings;
    if (!enabled) return { health: "undetected", description: "disabled", attributes: {} };
    await this.#launcher.install();
    const description =
      cgroups?.canLimit === false
        ? "Healthy, but limits may not hold: the agent cannot make cgroups with the memory and cpu controllers"
        : "Healthy";
    return { health: "healthy", description, attributes: { "driver.raw_exec": "true" } };
  }

  async start(spec: RunSpec): Promise<Run> {
    if (!this.#settings.enabled) throw new DroverError("invalid", "raw_exec is disabled on this node");
    return this.#launcher.start(spec);
  }

  recover(query: RunQuery, signal: AbortSignal): Promise<Run | undefined> {
    return this.#launcher.recover(query, signal);
  }
}
