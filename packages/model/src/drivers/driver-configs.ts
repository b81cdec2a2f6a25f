import { parser, type Written } from "../schema/index.js";
import { parseDockerConfig, type WrittenDockerConfig } from "./docker/index.js";
import { parseEcsConfig, type WrittenEcsConfig } from "./ecs.js";
import { ExecConfig } from "./exec.js";
import { RawExecConfig } from "./raw-exec.js";

/** The built-in drivers' task configurations. A job is checked against them when it is submitted. */
export const driverConfigs = {
  docker: parseDockerConfig,
  ecs: parseEcsConfig,
  exec: parser(ExecConfig),
  raw_exec: parser(RawExecConfig),
};

/** The same, as they are written. */
export interface DriverConfigs {
  readonly docker: WrittenDockerConfig & { readonly image: string };
  readonly ecs: WrittenEcsConfig;
  readonly exec: Written<typeof ExecConfig> & { readonly command: string };
  readonly raw_exec: Written<typeof RawExecConfig> & { readonly command: string };
}
