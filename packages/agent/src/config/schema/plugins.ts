import { lookUp, quote } from "@drover/base";
import {
  about,
  block,
  bool,
  freeForm,
  parseDockerSettings,
  parseExecSettings,
  parser,
  parseRawExecSettings,
  string,
  strings,
} from "@drover/model";

export const RAW_EXEC = "raw_exec";
export const EXEC = "exec";
export const DOCKER = "docker";
export const ECS = "nomad-driver-ecs";

export const parseEcs = parser(block("config", { enabled: bool(), cluster: string(), region: string() }));

const BUILT_IN = {
  [RAW_EXEC]: parseRawExecSettings,
  [EXEC]: parseExecSettings,
  [DOCKER]: parseDockerSettings,
  [ECS]: parseEcs,
};

export function isBuiltIn(name: string): boolean {
  return Object.hasOwn(BUILT_IN, name);
}

/** The `config` of one that is not built in is for its program to judge. */
export const Plugin = block("plugin", {
  Name: string().label(),
  Args: strings(),
  Config: freeForm(),
}).check(function* ({ Name, Args, Config }) {
  if (!/^\w[\w.-]*$/.test(Name))
    yield `${quote(Name)} cannot name a plugin: use its file's name, of letters, digits, "_", "." and "-".`;
  const parse = lookUp<(typeof BUILT_IN)[keyof typeof BUILT_IN]>(BUILT_IN, Name);
  if (!parse) return;
  if (Args.length > 0) yield about("Args", `${Name} is built in, and takes no arguments.`);
  const { problems, warnings } = parse(Config);
  for (const { path, message } of problems) yield { path: ["Config", ...path], message };
  for (const { path, message } of warnings) yield { path: ["Config", ...path], message, isWarning: true };
});
