// The files that an exec task sees: its own folder, with others mounted on it. This plans those mounts and makes
// their mount points, and follows paths as the task will. It runs between the task's runs, but beside other tasks.
import {
  closeSync,
  constants,
  fchmodSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { DroverError, quote, systemCode } from "@drover/base";
import { isWithin } from "../../host/system-files.js";

const MOST_LINKS = 40;
const OTHERS_WRITE = 0o022;
const OPEN_TO_ALL = 0o055;
const STICKY = 0o1000;

export interface Layer {
  /** As the task sees it. */
  readonly target: string;
  /** On the host, with no link in it. Undefined for one that the sandbox fills, such as /proc. */
  readonly source: string | undefined;
  /** One of the host's is read-only, and shows what the task's folder has in its place too. */
  readonly kind: "host" | "read-only" | "writable" | "sandbox";
  /** That place in the task's folder, if anything is there. */
  readonly additions?: string | undefined;
}

export class TaskRoot {
  readonly #folder: string;
  readonly #layers: Layer[] = [];

  /** Takes the task's folder, with no link in its path. */
  constructor(folder: string) {
    this.#folder = folder;
  }

  /** In the order in which to mount them, beginning with the task's folder. */
  layers(): Layer[] {
    const added = this.#layers.map((layer) => ({ additions: this.#additionsTo(layer), ...layer }));
    return [{ target: "/", source: this.#folder, kind: "writable" }, ...added];
  }

  /** Shallower ones must come first. Only the host's links are followed to the mount point. */
  mount(layer: Layer): void {
    const isFolder = layer.source === undefined || lstatSync(layer.source).isDirectory();
    const refuse = (reason: string): never => {
      throw new DroverError("invalid", `cannot mount ${quote(layer.target)}: ${reason}`);
    };
    const target = this.#resolve(layer.target, (link) => {
      if (!this.#isHosts(link)) refuse(`${quote(link)} is a link`);
    });
    if (target === undefined) return refuse("too many levels of symbolic links");
    if (target === "/") refuse("it would hide the task's folder");
    for (const path of lineageOf(target)) {
      const wantsFolder = path !== target || isFolder;
      const isExposed = this.#isShared(dirname(path)) && !this.#isMountPoint(path);
      const place = this.#find(path) ?? this.#make(path, wantsFolder, refuse);
      const stats = lstatSync(place);
      if (wantsFolder ? !stats.isDirectory() : stats.isDirectory() || stats.isSymbolicLink())
        refuse(`${quote(path)} is ${wantsFolder ? "not " : ""}a folder`);
      if (isExposed && canBeReplaced(place, stats))
        refuse(`other tasks could replace ${quote(path)} with a link`);
    }
    this.#layers.push({ ...layer, target });
  }

  /** Where a path of the task's leads on the host. Undefined if nowhere. */
  readonly locate = (path: string): string | undefined => {
    const resolved = this.#resolve(path, () => {});
    return resolved === undefined ? undefined : this.#find(resolved);
  };

  /** The same path with no link in it. Its end need not exist. */
  #resolve(path: string, onLink: (link: string) => void): string | undefined {
    const steps = path.split("/");
    let [here, links] = ["/", 0];
    for (let step = steps.shift(); step !== undefined; step = steps.shift()) {
      const next = join(here, step);
      const place = this.#find(next);
      if (place === undefined || !statsOf(place)?.isSymbolicLink()) {
        here = next;
        continue;
      }
      onLink(next);
      if (++links > MOST_LINKS) return undefined;
      const destination = readlinkSync(place);
      if (destination.startsWith("/")) here = "/";
      steps.unshift(...destination.split("/"));
    }
    return here;
  }

  /** `path` has no link in it, unless at its end. */
  #find(path: string): string | undefined {
    const layer = this.#layerOf(path);
    if (layer?.kind === "sandbox") return undefined;
    const mounted = layer?.source && join(layer.source, relative(layer.target, path));
    if (layer && (layer.target === path || !this.#takesAdditions(layer)))
      return mounted && statsOf(mounted) && mounted;
    return [this.#own(path), mounted].find((place) => place !== undefined && statsOf(place));
  }

  /** The place of `path` in the task's folder, unless a link there would lead elsewhere. */
  #own(path: string): string | undefined {
    const isDirect = lineageOf(dirname(path)).every((step) =>
      statsOf(join(this.#folder, step))?.isDirectory(),
    );
    return isDirect ? join(this.#folder, path) : undefined;
  }

  /** One that a folder of the host's lacks is made in the task's folder, as an addition. */
  #make(path: string, isFolder: boolean, refuse: (reason: string) => never): string {
    const layer = this.#layerOf(path);
    if (layer?.kind === "writable" && layer.source !== undefined)
      return makeMountPoint(join(layer.source, relative(layer.target, path)), isFolder);
    if (layer && !this.#takesAdditions(layer)) refuse(`nothing can be added to ${quote(layer.target)}`);
    for (const step of lineageOf(dirname(path))) makeMountPoint(join(this.#folder, step), true);
    return makeMountPoint(join(this.#folder, path), isFolder);
  }

  #takesAdditions({ kind, target }: Layer): boolean {
    return kind === "host" && this.#layerOf(dirname(target)) === undefined;
  }

  #additionsTo(layer: Layer): string | undefined {
    const own = this.#takesAdditions(layer) ? this.#own(layer.target) : undefined;
    if (own === undefined || !statsOf(own)?.isDirectory() || readdirSync(own).length === 0) return undefined;
    if (layer.source !== undefined) refuseOpening(own, layer.source);
    return own;
  }

  #layerOf(path: string): Layer | undefined {
    return this.#layers.findLast(({ target }) => isWithin(target, path));
  }

  #isMountPoint(path: string): boolean {
    return this.#layers.some(({ target }) => target === path);
  }

  #isHosts(path: string): boolean {
    return this.#layerOf(path)?.kind === "host" && this.#find(path) !== this.#own(path);
  }

  /** The group's folder and volumes can change while the sandbox is being built. */
  #isShared(folder: string): boolean {
    return ["writable", "read-only"].includes(this.#layerOf(folder)?.kind ?? "");
  }
}

/** As in /a, /a/b and /a/b/c. */
function lineageOf(path: string): string[] {
  return path === "/" ? [] : [...lineageOf(dirname(path)), path];
}

function statsOf(place: string): Stats | undefined {
  try {
    return lstatSync(place, { throwIfNoEntry: false });
  } catch (error) {
    if (["ENOTDIR", "ENAMETOOLONG"].includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Where both have a folder, the task's gives it its mode, and so would open one that the host keeps closed. */
function refuseOpening(own: string, hosts: string): void {
  const stats = statsOf(hosts);
  if (!stats?.isDirectory()) return;
  if ((stats.mode & OPEN_TO_ALL) !== OPEN_TO_ALL)
    throw new DroverError(
      "invalid",
      `nothing can be added to the host's ${quote(hosts)}, which is not open to all`,
    );
  for (const entry of readdirSync(own, { withFileTypes: true }))
    if (entry.isDirectory()) refuseOpening(join(own, entry.name), join(hosts, entry.name));
}

function makeMountPoint(place: string, isFolder: boolean): string {
  if (!isFolder) writeFileSync(place, "", { flag: "wx" });
  else if (!statsOf(place)?.isDirectory()) makeFolder(place);
  return place;
}

function makeFolder(place: string): void {
  mkdirSync(place);
  // Whatever the umask, and through no link that may have taken its place.
  const fd = openSync(place, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  try {
    fchmodSync(fd, 0o755);
  } finally {
    closeSync(fd);
  }
}

/** By a user other than root. */
function canBeReplaced(place: string, stats: Stats): boolean {
  const { uid, mode } = lstatSync(dirname(place));
  return uid !== 0 || ((mode & OTHERS_WRITE) !== 0 && ((mode & STICKY) === 0 || stats.uid !== 0));
}
