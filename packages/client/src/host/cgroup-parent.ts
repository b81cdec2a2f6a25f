// Finds and readies the cgroup below which tasks get theirs. Other agents may use the same one, so it is never
// removed, and nothing in it is touched but the cgroups that this agent's own records name.
import { accessSync, constants, existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { mapValues } from "@drover/base";
import {
  type CgroupFolders,
  cgroupVersion,
  hasSetting,
  type Hierarchy,
  membersOf,
  readSetting,
  V1_CONTROLLERS,
  writeSetting,
} from "./cgroups.js";
import { isWithin, type Mount, mounts, readIfPresent } from "./system-files.js";

const DEFAULT_PARENT = "nomad.slice";
/** Version 2 lets a cgroup hold processes or limit its children, but not both. So the agent steps aside, to here. */
const AGENT_LEAF = "drover-agent";
const V2_CONTROLLERS = ["memory", "cpu", "cpuset"];

interface Place {
  /** As much of the hierarchy as is mounted. */
  readonly top: string;
  /** The agent's cgroup. */
  readonly own: string;
}

export class CgroupParent {
  readonly #configured: string;
  #folders: CgroupFolders | undefined;

  /** Takes `cgroup_parent`, which may be empty. It looks at nothing yet. */
  constructor(configured: string) {
    this.#configured = configured;
  }

  /** Whether tasks can be held to their memory and their share of the CPU. */
  get canLimit(): boolean {
    const { unified, memory, cpu } = this.#ready();
    const handedDown = unified === undefined ? [] : listOf(unified, "cgroup.subtree_control");
    return Object.entries({ memory, cpu }).every(
      ([name, v1]) => v1 !== undefined || handedDown.includes(name),
    );
  }

  foldersOf(allocationId: string, taskName: string): CgroupFolders {
    const name = `${allocationId}.${taskName.replaceAll("\n", "\\n")}.scope`;
    return mapValues(this.#ready(), (folder) => folder && join(folder, name));
  }

  /** While it is empty, somebody may tidy it away. */
  #ready(): CgroupFolders {
    if (this.#folders && Object.values(this.#folders).every((folder) => existsSync(folder)))
      return this.#folders;
    // Less those that a later one hides.
    const all = [...new Map(mounts().map((mount) => [mount.path, mount])).values()];
    // Version 2 is where Nomad's tools look at the top, and where systemd cannot restart a unit that has limited children.
    const triesTop = this.#configured !== "" || cgroupVersion() === 2;
    const path = join("/", this.#configured || DEFAULT_PARENT);
    const found = (["unified", ...V1_CONTROLLERS] as const).flatMap((hierarchy) => {
      const place = placeIn(hierarchy, all);
      if (!place) return [];
      const candidates = [...(triesTop ? [place.top] : []), place.own].map((base) => join(base, path));
      const folder = candidates.find((candidate) => prepare(hierarchy, place, candidate));
      return folder === undefined ? [] : [[hierarchy, folder] as const];
    });
    this.#folders = Object.fromEntries(found);
    return this.#folders;
  }
}

function placeIn(hierarchy: Hierarchy, all: readonly Mount[]): Place | undefined {
  const isUnified = hierarchy === "unified";
  const mount = all.findLast(({ type, options }) =>
    isUnified ? type === "cgroup2" : type === "cgroup" && options.includes(hierarchy),
  );
  const memberships = [...(readIfPresent("/proc/self/cgroup") ?? "").matchAll(/^\d+:([^:]*):(.*)$/gm)];
  const path = memberships.find(([, names = ""]) =>
    names.split(",").includes(isUnified ? "" : hierarchy),
  )?.[2];
  if (!mount || path === undefined) return undefined;
  // A container is often given only its own part of a hierarchy.
  const own = join(mount.path, isWithin(mount.root, path) ? relative(mount.root, path) : "");
  return { top: mount.path, own: basename(own) === AGENT_LEAF ? dirname(own) : own };
}

/** Tells whether `parent` now exists, and the agent's children can join cgroups below it. */
function prepare(hierarchy: Hierarchy, { top, own }: Place, parent: string): boolean {
  const lineage = lineageOf(top, parent);
  try {
    // Version 2 moves a process only for someone who may write to the cgroup that holds both ends of the move.
    const common = lineage.findLast((folder) => isWithin(folder, own)) ?? top;
    if (hierarchy === "unified") accessSync(join(common, "cgroup.procs"), constants.W_OK);
    mkdirSync(parent, { recursive: true });
    accessSync(parent, constants.W_OK);
    for (const folder of lineage) {
      if (hierarchy === "unified") handDownControllers(folder, folder === own);
      if (hierarchy === "cpuset") inheritCpuset(folder);
    }
    return true;
  } catch {
    return false;
  }
}

function lineageOf(top: string, folder: string): string[] {
  return relative(top, folder) === "" ? [top] : [...lineageOf(top, dirname(folder)), folder];
}

/** Where it cannot, the cgroups below still serve to find a task's processes. */
function handDownControllers(folder: string, isOwn: boolean): void {
  const [offered, enabled] = [listOf(folder, "cgroup.controllers"), listOf(folder, "cgroup.subtree_control")];
  const missing = V2_CONTROLLERS.filter((name) => offered.includes(name) && !enabled.includes(name));
  if (missing.length === 0) return;
  // The machine's root, which alone has no type, is exempt from the rule.
  const inTheWay = (): number[] => (hasSetting(folder, "cgroup.type") ? membersOf(folder) : []);
  // Again, for those that were forked meanwhile.
  if (isOwn) for (let round = 0; round < 5; round++) moveTo(join(folder, AGENT_LEAF), inTheWay());
  if (inTheWay().length === 0)
    attempt(() =>
      writeSetting(folder, "cgroup.subtree_control", missing.map((name) => `+${name}`).join(" ")),
    );
}

function moveTo(leaf: string, pids: readonly number[]): void {
  if (pids.length > 0) mkdirSync(leaf, { recursive: true });
  for (const pid of pids) attempt(() => writeSetting(leaf, "cgroup.procs", pid));
}

/** A new cpuset of version 1 has no cores and no memory, and so can be joined by nobody. */
function inheritCpuset(folder: string): void {
  for (const name of ["cpuset.cpus", "cpuset.mems"]) {
    if (readSetting(folder, name) === "") writeSetting(folder, name, readSetting(dirname(folder), name));
  }
}

function listOf(folder: string, name: string): string[] {
  return readSetting(folder, name).split(" ");
}

/** For a step whose outcome is read back later. */
function attempt(step: () => void): void {
  try {
    step();
  } catch {
    // The cgroup is not the agent's to change, or the process has ended.
  }
}
