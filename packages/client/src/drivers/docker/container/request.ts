// From a task to the request that creates its container.
import { cpus } from "node:os";
import { type DockerConfig, type DockerSettings, parseFilledDockerConfig } from "@drover/model";
import { type LogLimits, type RunSpec, TaskConfigError } from "../../driver.js";
import type { ContainerRequest } from "../engine/containers.js";
import type { Site } from "../site.js";
import { addressLabel } from "./address.js";
import { LABELS, nomadLabels, ownLabels } from "./labels.js";
import { limitsOf } from "./limits.js";
import { mappedPortVariables, networkOf } from "./network.js";
import { privilegesOf } from "./privileges.js";

/** Nomad's, for a task whose logs the agent does not copy. */
const SMALL_LOGS: LogLimits = { maxFiles: 2, maxFileBytes: 2 << 20 };

export function configOf({ config }: RunSpec): DockerConfig {
  const { record, problems } = parseFilledDockerConfig(config);
  if (!record) throw new TaskConfigError(problems.map(({ description }) => description).join(" "));
  return record;
}

/** All of it that needs no look at the disk or the daemon. Throws for what the plugin's settings do not allow. */
export function requestFor(site: Site, spec: RunSpec, config: DockerConfig): ContainerRequest {
  const { command, args, entrypoint } = config;
  const network = networkOf(spec, config);
  const argv = command === "" ? args : [command, ...args];
  return {
    ...network,
    ...(entrypoint.length > 0 && { Entrypoint: entrypoint }),
    ...(argv.length > 0 && { Cmd: argv }),
    ...(config.healthchecks?.disable && { Healthcheck: { Test: ["NONE"] } }),
    Env: Object.entries({ ...spec.env, ...mappedPortVariables(config) }).map(
      ([name, value]) => `${name}=${value}`,
    ),
    User: spec.user,
    WorkingDir: config.work_dir,
    Tty: config.tty,
    OpenStdin: config.interactive,
    Labels: {
      ...config.labels,
      ...nomadLabels(site, spec),
      ...ownLabels(site, spec, "task"),
      ...addressLabel(config),
      ...(config.cpuset_cpus && { [LABELS.pinned]: "true" }),
    },
    HostConfig: {
      ...network.HostConfig,
      ...privilegesOf(config, site.settings),
      ...limitsOf(config, spec.resources, cpus().length),
      ...(config.init && { Init: true }),
      GroupAdd: config.group_add,
      ReadonlyRootfs: config.readonly_rootfs,
      LogConfig: loggingOf(spec, config, site.settings),
    },
  };
}

/** Docker's files are all that holds a task's output while there is no agent, so by default they are as large as the task's. */
function loggingOf({ logs }: RunSpec, { logging: own }: DockerConfig, settings: DockerSettings): object {
  const ownType = own?.type || own?.driver;
  const Type = ownType || settings.logging.type || "json-file";
  const written = ownType ? own.config : { ...settings.logging.config, ...own?.config };
  if (Type !== "json-file") return { Type, Config: written };
  const { maxFiles, maxFileBytes } = logs && !settings.disable_log_collection ? logs : SMALL_LOGS;
  return {
    Type,
    Config: { "max-file": String(Math.max(maxFiles, 2)), "max-size": String(maxFileBytes), ...written },
  };
}
