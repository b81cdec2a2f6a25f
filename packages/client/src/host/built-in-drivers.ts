import { join } from "node:path";
import type { Dictionary, World } from "@drover/base";
import { accepted, type DockerSettings, parseRawExecSettings, type RawExecSettings } from "@drover/model";
import { dockerDriver } from "../drivers/docker/docker.js";
import type { Driver } from "../drivers/driver.js";
import { EcsDriver } from "../drivers/ecs/ecs.js";
import { RawExecDriver } from "../drivers/raw-exec/raw-exec.js";
import { allowed } from "../fingerprint/host.js";
import { CgroupParent } from "./cgroup-parent.js";

export interface DriverSettings {
  /** The client's `options`: the allow and deny lists of `driver`, `fingerprint` and `env`. */
  readonly options?: Dictionary<string>;
  readonly cgroupParent?: string;
  readonly rawExec?: Partial<RawExecSettings> | undefined;
  /** Without them there is no such driver. */
  readonly docker?: DockerSettings | undefined;
  readonly ecs?: { readonly enabled: boolean; readonly cluster: string; readonly region: string } | undefined;
}

/** None of them looks at the machine before its first fingerprint. */
export function builtInDrivers(world: World, settings: DriverSettings, stateDir: string): Driver[] {
  const { options = {}, rawExec, docker, ecs } = settings;
  const cgroups = new CgroupParent(settings.cgroupParent ?? "");
  return [
    new RawExecDriver(world.clock, {
      ...accepted("The configuration of raw_exec", parseRawExecSettings(rawExec ?? {})),
      stateDir: join(stateDir, "raw_exec"),
      cgroups,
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
