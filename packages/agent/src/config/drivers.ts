// What the configuration says to the built-in drivers.
import type { Dictionary } from "@drover/base";
import type { DriverSettings } from "@drover/client";
import { parseDockerSettings, parseExecSettings, parseRawExecSettings } from "@drover/model";
import { isRawExecEnabled } from "./options.js";
import type { AgentConfig } from "./schema/agent.js";
import { DOCKER, ECS, EXEC, parseEcs, RAW_EXEC } from "./schema/plugins.js";

export function driverSettingsOf(config: AgentConfig): DriverSettings {
  const written = (name: string): Dictionary<unknown> =>
    config.Plugins.find(({ Name }) => Name === name)?.Config ?? {};
  return {
    options: config.Client.Options,
    cgroupParent: config.Client.CgroupParent,
    rawExec: parseRawExecSettings({ ...written(RAW_EXEC), enabled: isRawExecEnabled(config) }).record,
    exec: parseExecSettings(written(EXEC)).record,
    chrootEnv: config.Client.ChrootEnv,
    docker: parseDockerSettings(written(DOCKER)).record,
    ecs: parseEcs(written(ECS)).record,
  };
}
