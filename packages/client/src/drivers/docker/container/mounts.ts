// What a container sees of the host's files. The daemon follows any link in a bind's source, and tasks can plant
// them, so a path in the allocation's folder is judged by where it really leads, and is handed over as that.
//
// That holds only if nobody changes the path before the daemon gets to it. So, with volumes off, no task is given a
// way to write to another's folder, and a path that other tasks can change all the same is pinned.
import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { type Dictionary, DroverError, quote } from "@drover/base";
import { type DockerConfig, type DockerMount, type DockerSettings, readVolume } from "@drover/model";
import { PATHS_INSIDE, SHARED_FOLDER } from "../../../files/layout.js";
import { type Mount, type RunSpec, TaskConfigError } from "../../driver.js";
import { NotAllowed } from "./privileges.js";

/** Gives a path that leads to the same place as `steps` below `root` do now. Undefined if it cannot be done here. */
export type Pin = (root: string, steps: readonly string[]) => Promise<string | undefined>;

interface Source {
  readonly path: string;
  /** It is not this task's alone, and volumes are off. */
  readonly isOthers: boolean;
}

const PROPAGATIONS: Record<Mount["propagation"], string> = {
  private: "rprivate",
  "host-to-task": "rslave",
  bidirectional: "rshared",
};

/** Fields of a container's `HostConfig`. */
export async function mountsOf(
  spec: RunSpec,
  config: DockerConfig,
  { volumes: { enabled, selinuxlabel } }: DockerSettings,
  pin: Pin,
): Promise<Dictionary<unknown>> {
  const sources = new Sources(spec, enabled, pin);
  const binds: string[] = [];
  const mounts: object[] = [];
  const label = selinuxlabel ? [selinuxlabel] : [];

  for (const folder of ["shared", "local", "secrets"] as const)
    binds.push(bind(sources.ownFolder(spec.paths[folder]), PATHS_INSIDE[folder], label));
  for (const { hostPath, taskPath, isReadOnly, propagation, selinuxLabel } of spec.mounts) {
    const options = [
      isReadOnly ? "ro" : "rw",
      PROPAGATIONS[propagation],
      ...(selinuxLabel ? [selinuxLabel] : []),
    ];
    binds.push(bind(hostPath, taskPath, options));
  }

  if (config.volume_driver !== "" && !enabled) throw new NotAllowed("volume_driver", "volumes.enabled");
  for (const text of config.volumes) {
    const volume = readVolume(text);
    if (!volume) throw new TaskConfigError(`${quote(text)} is not a volume.`);
    const { source, target, options } = volume;
    const isReadOnly = options.includes("ro");
    const isNamed = config.volume_driver !== "" && !source.includes("/");
    const found = isNamed ? { path: source, isOthers: false } : await sources.find(source, isReadOnly);
    const isLabelled = options.some((option) => /^z$/i.test(option));
    const propagation = options.find((option) => /^r?(private|shared|slave)$/.test(option));
    if (found.isOthers) mounts.push(bindMount(found, target, isReadOnly, propagation));
    else binds.push(bind(found.path, target, isLabelled ? options : [...options, ...label]));
  }

  for (const mount of [...config.mount, ...config.mounts]) {
    const { type, source, target, readonly, bind_options } = mount;
    if (type === "bind")
      mounts.push(
        bindMount(await sources.find(source, readonly), target, readonly, bind_options?.propagation),
      );
    else if (type === "tmpfs" || enabled) mounts.push(otherMount(mount));
    else throw new NotAllowed(`The volume mounted at ${quote(target)}`, "volumes.enabled");
  }
  return { Binds: binds, Mounts: mounts, VolumeDriver: config.volume_driver };
}

class Sources {
  readonly #spec: RunSpec;
  readonly #mayLeave: boolean;
  readonly #pin: Pin;
  /** The allocation's folder, as it is written and as it really is. */
  readonly #root: string;
  readonly #realRoot: string;

  constructor(spec: RunSpec, mayLeave: boolean, pin: Pin) {
    this.#spec = spec;
    this.#mayLeave = mayLeave;
    this.#pin = pin;
    this.#root = dirname(spec.paths.task);
    this.#realRoot = realpathSync(this.#root);
  }

  ownFolder(path: string): string {
    const steps = relative(this.#root, path);
    const expected = join(this.#realRoot, steps);
    if (realPlaceOf(path) === expected) return expected;
    throw new DroverError("invalid", `The allocation's folder ${quote(steps)} has been replaced by a link.`);
  }

  /** A relative source starts at the task's folder. */
  async find(source: string, isReadOnly: boolean): Promise<Source> {
    const written = resolve(this.#spec.paths.task, source);
    if (!stepsBelow(this.#root, written)) {
      if (this.#mayLeave) return { path: written, isOthers: false };
      throw new NotAllowed(`Binding ${quote(source)}, outside the allocation's folder,`, "volumes.enabled");
    }
    const path = realPlaceOf(written);
    const steps = path === undefined ? undefined : stepsBelow(this.#realRoot, path);
    if (path === undefined || !steps)
      throw new DroverError(
        "invalid",
        `${quote(source)} is a link that does not stay in the allocation's folder.`,
      );
    if (this.#mayLeave || steps[0] === this.#spec.taskName) return { path, isOthers: false };
    if (steps[0] !== SHARED_FOLDER && !isReadOnly)
      throw new NotAllowed(`Writing to other tasks' folders through ${quote(source)}`, "volumes.enabled");
    const pinned = steps.length > 1 ? await this.#pin(this.#realRoot, steps) : undefined;
    return { path: pinned ?? path, isOthers: true };
  }
}

/** Its last steps need not exist. Undefined if it passes through a link that leads nowhere. */
function realPlaceOf(path: string): string | undefined {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  } catch {
    return undefined;
  }
  const parent = realPlaceOf(dirname(path));
  return parent && join(parent, basename(path));
}

function stepsBelow(root: string, path: string): string[] | undefined {
  const way = relative(root, path);
  const steps = way === "" ? [] : way.split(sep);
  return steps[0] === ".." ? undefined : steps;
}

function bind(source: string, target: string, options: readonly string[]): string {
  // The daemon would split it there, and bind a path that nobody has judged.
  const odd = [source, target].find((path) => path.includes(":"));
  if (odd) throw new DroverError("invalid", `Docker cannot bind ${quote(odd)}, which has a colon in it.`);
  return [source, target, ...(options.length > 0 ? [options.join(",")] : [])].join(":");
}

/**
 * Unlike a bind, it fails if the daemon cannot see its source, which may be a pin. It can also leave out the mounts
 * below it, such as other tasks' secrets, which would not be read-only.
 */
function bindMount(
  { path, isOthers }: Source,
  Target: string,
  ReadOnly: boolean,
  propagation?: string | null,
): object {
  const BindOptions = { Propagation: propagation ?? "", NonRecursive: isOthers };
  return { Type: "bind", Source: path, Target, ReadOnly, BindOptions };
}

function otherMount({
  type,
  source,
  target,
  readonly,
  volume_options: volume,
  tmpfs_options: tmpfs,
}: DockerMount): object {
  const common = { Type: type ?? "volume", Source: source, Target: target, ReadOnly: readonly };
  if (type === "tmpfs") return { ...common, TmpfsOptions: { SizeBytes: tmpfs?.size, Mode: tmpfs?.mode } };
  const driver = volume?.driver_config;
  const DriverConfig = driver && { Name: driver.name, Options: driver.options };
  return { ...common, VolumeOptions: { NoCopy: volume?.no_copy, Labels: volume?.labels, DriverConfig } };
}
