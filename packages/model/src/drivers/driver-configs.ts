import { parser } from "../schema/index.js";
import { RawExecConfig } from "./raw-exec.js";

/** The built-in drivers' task configurations. A job is checked against them when it is submitted. */
export const driverConfigs = {
  raw_exec: parser(RawExecConfig),
};
