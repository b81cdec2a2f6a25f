import { join } from "node:path";
import type { Dictionary, World } from "@drover/base";
import type { DockerSettings } from "@drover/model";
import { dockerDriver } from "../drivers/docker/docker.js";
import type { Driver } from "../drivers/driver.js";
import { EcsDriver } from "../drivers/ecs/ecs.js";
import { RawExecDriver } from "../drivers/raw-exec/raw-exec.js";
import { allowed } from "../fingerprint/host.js";

export interface DriverSettings {
  /** The client's `options`: the allow and deny lists of `driver`, `fingerprint` and `env`. */
  readonly options?: Dictionary<string>;
  readonly cgroupParent?: string;
  readonly rawExec?: { readonly enabled?: boolean; readonly noCgroups?: boolean };
  /** Without them there is no such driver. */
  readonly docker?: DockerSettings | undefined;
  readonly ecs?: { readonly enabled: boolean; readonly cluster: string; readonly region: string } | undefined;
}

/** None of them looks at the machine before its first fingerprint. */
export function builtInDrivers(world: World, settings: DriverSettings, stateDir: string): Driver[] {
  const { options = {}, rawExec, docker, ecs } = settings;
  return [
    new RawExecDriver(world.clock, {
      enabled: rawExec?.enabled ?? false,
      stateDir: join(stateDir, "raw_exec"),
      cgroupParent: rawExec?.noCgroups ? undefined : settings.cgroupParent || "nomad.slice",
    }),
    ...(docker ? [dockerDriver(world, docker, join(stateDir, "docker"))] : []),
    new EcsDriver(world, {
      enabled: false,
      cluster: "",
      region: "",
      ...ecs,
      env: process.env as Dictionary<string>,
      isMetadataDenied: allowed("fingerprint", options, [{ name: "env_aws" }]).length === 0,
    }),
  ];
}
