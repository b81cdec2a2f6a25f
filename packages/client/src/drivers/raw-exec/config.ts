import { isAbsolute } from "node:path";
import { closest, type Dictionary, quote } from "@drover/base";
import { TaskConfigError } from "../driver.js";

const KEYS = ["command", "args", "work_dir"];

export interface RawExecConfig {
  readonly command: string;
  readonly args: readonly string[];
  /** Empty for the task's folder. */
  readonly workDir: string;
}

export function readConfig(config: Dictionary<unknown>): RawExecConfig {
  const unknown = Object.keys(config).find((key) => !KEYS.includes(key));
  if (unknown !== undefined) {
    const guess = closest(unknown, KEYS);
    const advice = guess ? `Did you mean ${quote(guess)}?` : `It takes ${KEYS.join(", ")}.`;
    throw new TaskConfigError(`raw_exec has no setting ${quote(unknown)}. ${advice}`);
  }
  const command = textOf("command", config.command ?? "");
  if (command === "") throw new TaskConfigError('"command" is required.');
  const args = config.args ?? [];
  if (!Array.isArray(args)) throw new TaskConfigError('"args" must be a list of strings.');
  const workDir = textOf("work_dir", config.work_dir ?? "");
  if (workDir !== "" && !isAbsolute(workDir))
    throw new TaskConfigError('"work_dir" must be an absolute path.');
  return { command, args: args.map((arg, i) => textOf(`args[${i}]`, arg)), workDir };
}

/** HCL converts numbers and booleans where it wants a string. */
function textOf(name: string, value: unknown): string {
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean")
    return String(value);
  throw new TaskConfigError(`${quote(name)} must be a string.`);
}
