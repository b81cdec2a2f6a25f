// What a task may do to its host, held to the plugin's gates.
import { open, type FileHandle } from "node:fs/promises";
import { constants } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { type Dictionary, DroverError, quote } from "@drover/base";
import { ALLOWED_CAPABILITIES, type DockerConfig, type DockerSettings, plainCapability } from "@drover/model";
import { confine, withOpen } from "../../../files/confine.js";
import type { TaskPaths } from "../../../files/layout.js";
import { TaskConfigError } from "../../driver.js";

const DOCKER_CAPABILITIES = [...ALLOWED_CAPABILITIES, "net_raw"];
const ALL = "all";
/** The modes that share nothing with the host or another container. */
const PRIVATE_MODES = ["", "none", "private", "shareable"];
const LARGEST_PROFILE_BYTES = 1 << 20;

export class NotAllowed extends DroverError {
  constructor(wish: string, setting: string) {
    super("invalid", `${wish} is not allowed on this node: see ${setting} in its docker plugin's config.`);
  }
}

/** Fields of a container's `HostConfig`. */
export function privilegesOf(config: DockerConfig, settings: DockerSettings): Dictionary<unknown> {
  if (!settings.allow_privileged) {
    if (config.privileged) throw new NotAllowed("privileged", "allow_privileged");
    for (const key of ["pid_mode", "ipc_mode", "uts_mode", "userns_mode"] as const) {
      if (!PRIVATE_MODES.includes(config[key]))
        throw new NotAllowed(`${key} ${quote(config[key])}`, "allow_privileged");
    }
  }
  if (config.runtime !== "" && !settings.allow_runtimes.includes(config.runtime))
    throw new NotAllowed(`runtime ${quote(config.runtime)}`, "allow_runtimes");
  if (settings.pids_limit > 0 && config.pids_limit > settings.pids_limit)
    throw new NotAllowed(`A pids_limit above ${settings.pids_limit}`, "pids_limit");
  return {
    ...capabilitiesOf(config, settings),
    Privileged: config.privileged,
    PidMode: config.pid_mode,
    IpcMode: config.ipc_mode,
    UTSMode: config.uts_mode,
    UsernsMode: config.userns_mode,
    CgroupnsMode: config.cgroupns ?? "",
    Runtime: config.runtime,
    PidsLimit: config.pids_limit || settings.pids_limit || null,
    Devices: config.devices.map(({ host_path, container_path, cgroup_permissions }) => ({
      PathOnHost: host_path,
      PathInContainer: container_path || host_path,
      CgroupPermissions: cgroup_permissions,
    })),
  };
}

/** The whole set is spelt out, so that nothing depends on what the daemon would give by default. */
function capabilitiesOf(
  config: DockerConfig,
  settings: DockerSettings,
): { CapAdd: string[]; CapDrop: string[] } {
  const allowed = settings.allow_caps.map(plainCapability);
  const [added, dropped] = [config.cap_add.map(plainCapability), config.cap_drop.map(plainCapability)];
  const isAllowed = (name: string): boolean => allowed.includes(ALL) || allowed.includes(name);
  const excess = added.filter((name) => !isAllowed(name));
  if (excess.length > 0) throw new NotAllowed(`cap_add ${excess.map(quote).join(", ")}`, "allow_caps");
  const spelt = (names: readonly string[]): string[] => [...new Set(names)].map((name) => name.toUpperCase());
  if (added.includes(ALL))
    return { CapAdd: spelt([ALL]), CapDrop: spelt(dropped.filter((name) => name !== ALL)) };
  const kept = dropped.includes(ALL)
    ? []
    : DOCKER_CAPABILITIES.filter((name) => isAllowed(name) && !dropped.includes(name));
  return { CapAdd: spelt([...kept, ...added]), CapDrop: spelt([ALL]) };
}

/** The daemon takes a seccomp profile itself, where a job names its file. */
export function securityOptionsOf({ security_opt }: DockerConfig, paths: TaskPaths): Promise<string[]> {
  return Promise.all(
    security_opt.map(async (option) => {
      const [, file] = /^seccomp[=:](?!unconfined$|builtin$|\s*\{)(.+)/.exec(option) ?? [];
      if (file === undefined) return option;
      const profile = await readProfile(resolve(paths.task, file), dirname(paths.task)).catch(() => {
        // The reason could tell a job about the host's files.
        throw new TaskConfigError(`security_opt: ${quote(file)} cannot be read as a seccomp profile.`);
      });
      return `seccomp=${profile}`;
    }),
  );
}

async function readProfile(path: string, root: string): Promise<string> {
  const read = async (file: FileHandle): Promise<string> => {
    const stats = await file.stat();
    if (!stats.isFile() || stats.size > LARGEST_PROFILE_BYTES) throw new RangeError("not a small file");
    const profile = JSON.parse(await file.readFile("utf8")) as { defaultAction?: string };
    if (!profile.defaultAction) throw new TypeError("not a profile");
    return JSON.stringify(profile);
  };
  if (path.startsWith(`${root}/`))
    return confine(root, relative(root, path), (place) => withOpen(place, read));
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  return read(file).finally(() => file.close());
}
