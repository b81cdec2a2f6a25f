import { join } from "node:path";
import type { Dictionary, World } from "@drover/base";
import {
  accepted,
  type DockerSettings,
  type ExecSettings,
  parseExecSettings,
  parseRawExecSettings,
  type RawExecSettings,
} from "@drover/model";
import { dockerDriver } from "../drivers/docker/docker.js";
import type { Driver } from "../drivers/driver.js";
import { EcsDriver } from "../drivers/ecs/ecs.js";
import { ExecDriver } from "../drivers/exec/exec.js";
import { RawExecDriver } from "../drivers/raw-exec/raw-exec.js";
import { allowed } from "../fingerprint/host.js";
import { CgroupParent } from "./cgroup-parent.js";
import { userCheck } from "./user-rules.js";

export interface DriverSettings {
  /** The client's `options`: the allow and deny lists of `driver`, `fingerprint`, `env` and `user`. */
  readonly options?: Dictionary<string>;
  readonly cgroupParent?: string;
  readonly rawExec?: Partial<RawExecSettings> | undefined;
  readonly exec?: Partial<ExecSettings> | undefined;
  /** From the host's files to where `exec` tasks see them. */
  readonly chrootEnv?: Dictionary<string>;
  /** Without them there is no such driver. */
  readonly docker?: DockerSettings | undefined;
  readonly ecs?: { readonly enabled: boolean; readonly cluster: string; readonly region: string } | undefined;
}

/** None of them looks at the machine before its first fingerprint. */
export function builtInDrivers(
  world: World,
  settings: DriverSettings & { readonly dataDir: string },
  stateDir: string,
): Driver[] {
  const { options = {}, rawExec, exec, docker, ecs } = settings;
  const checkUser = userCheck(options);
  const cgroups = new CgroupParent(settings.cgroupParent ?? "");
  return [
    new RawExecDriver(world.clock, {
      ...accepted("The configuration of raw_exec", parseRawExecSettings(rawExec ?? {})),
      stateDir: join(stateDir, "raw_exec"),
      cgroups,
      checkUser: (name) => checkUser("raw_exec", name),
    }),
    new ExecDriver(world.clock, {
      ...accepted("The configuration of exec", parseExecSettings(exec ?? {})),
      stateDir: join(stateDir, "exec"),
      cgroups,
      checkUser: (name) => checkUser("exec", name),
      chrootEnv: settings.chrootEnv ?? {},
      privateFolders: [settings.dataDir, stateDir],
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
