// Matches `plugin` blocks with what they configure: a built-in driver, or a program in `plugin_dir`.
import { accessSync, constants, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { closest, type Dictionary, messageOf, quote, systemCode } from "@drover/base";
import type { Problem } from "@drover/model";
import type { AgentConfig } from "./schema/agent.js";
import { DOCKER, ECS, EXEC, isBuiltIn, RAW_EXEC } from "./schema/plugins.js";

export function pluginProgramsOf(
  config: AgentConfig,
): { name: string; path: string; args: readonly string[]; config: Dictionary<unknown> }[] {
  return config.Plugins.filter(({ Name }) => !isBuiltIn(Name)).map(({ Name, Args, Config }) => ({
    name: Name,
    path: join(folderOf(config), Name),
    args: Args,
    config: Config ?? {},
  }));
}

export function* pluginsAreInstalled(config: AgentConfig): Iterable<Problem> {
  if (!config.Client.Enabled) return;
  const folder = folderOf(config);
  for (const { name, path } of pluginProgramsOf(config)) {
    if (folder !== "" && isProgram(path)) continue;
    const lack =
      folder === ""
        ? "there is no folder to look for it in. Set plugin_dir, or pass -plugin-dir"
        : `${quote(folder)} has no executable file of that name`;
    const meant = closest(name, [RAW_EXEC, EXEC, DOCKER, ECS]) ?? (name === "ecs" ? ECS : undefined);
    const hint = meant ? ` Did you mean ${quote(meant)}?` : "";
    yield { path: ["Plugins", name], message: `Plugin ${quote(name)} is not built in, and ${lack}.${hint}` };
  }
}

export function* programsAreConfigured(config: AgentConfig): Iterable<Problem> {
  const folder = folderOf(config);
  if (!config.Client.Enabled || folder === "") return;
  const warning = (message: string): Problem => ({ path: ["PluginDir"], message });
  try {
    for (const name of readdirSync(folder).sort()) {
      const path = join(folder, name);
      if (!isProgram(path)) continue;
      if (isBuiltIn(name)) yield warning(`${quote(path)} is not started: ${name} is built in.`);
      else if (!config.Plugins.some(({ Name }) => Name === name))
        yield warning(`${quote(path)} is not started: there is no plugin ${quote(name)} block.`);
    }
  } catch (error) {
    if (config.PluginDir !== "" || systemCode(error) !== "ENOENT")
      yield warning(`Cannot read the folder of plugins: ${messageOf(error)}.`);
  }
}

/** Empty if there is none. */
function folderOf({ PluginDir, DataDir }: AgentConfig): string {
  return PluginDir || (DataDir && join(DataDir, "plugins"));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
