import { quote } from "@drover/base";
import { block, bool, freeForm, parser, string, unsupported } from "@drover/model";
import { lacking } from "./kinds.js";

export const RAW_EXEC = "raw_exec";

export const parseRawExec = parser(
  block("config", {
    enabled: bool(),
    no_cgroups: bool().refused().because("Tasks get a cgroup wherever the agent may make one."),
    ...lacking("Tasks would not be held to it.", "denied_envvars", "denied_host_gids", "denied_host_uids"),
  }),
);

export const Plugin = block("plugin", {
  Name: string().label(),
  Config: freeForm(),
  args: unsupported().because("Drivers are built in, and take no arguments."),
}).check(function* ({ Name, Config }) {
  if (Name !== RAW_EXEC)
    yield `Plugin ${quote(Name)} is not supported by this version of drover. Its one driver is ${RAW_EXEC}.`;
  else
    for (const { path, message } of parseRawExec(Config).problems)
      yield { path: ["Config", ...path], message };
});
