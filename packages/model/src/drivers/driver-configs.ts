import { parser } from "../schema/index.js";
import { parseDockerConfig } from "./docker/index.js";
import { parseEcsConfig } from "./ecs.js";
import { ExecConfig } from "./exec.js";
import { RawExecConfig } from "./raw-exec.js";

/** The built-in drivers' task configurations. A job is checked against them when it is submitted. */
export const driverConfigs = {
  docker: parseDockerConfig,
  ecs: parseEcsConfig,
  exec: parser(ExecConfig),
  raw_exec: parser(RawExecConfig),
};
