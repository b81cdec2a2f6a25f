// The files that an exec task sees: its own folder, with others mounted on it. This plans those mounts and makes
// their mount points, and follows paths as the task will. It runs between the task's runs, but beside other tasks.
import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { DroverError, quote } from "@drover/base";
import { isWithin, mounts } from "../../host/system-files.js";
import { canBeReplaced, makeMountPoint, refuseOpening, statsOf } from "./mount-points.js";

const MOST_LINKS = 40;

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
    return [
      { target: "/", source: this.#folder, kind: "writable" },
      ...added.flatMap((layer) => [layer, ...hiddenBy(layer)]),
    ];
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

  /** Puts a file of the task's over one of the host's. A mount on the host's own is lost when the host replaces it. */
  standIn(path: string): void {
    const layer = this.#layerOf(path);
    const own = layer?.target === dirname(path) && this.#takesAdditions(layer) ? this.#own(path) : undefined;
    if (own !== undefined && !statsOf(own)) makeMountPoint(own, false);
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

/** An overlay leaves out what is mounted below it, such as a container's /etc/hosts. The task's own files still win. */
function hiddenBy({ target, source, additions }: Layer): Layer[] {
  if (source === undefined || additions === undefined) return [];
  const all = new Set(mounts().map(({ path }) => path));
  const below = [...all].filter((path) => path !== source && isWithin(source, path));
  return below
    .filter((path) => !below.some((other) => other !== path && isWithin(other, path)))
    .filter((path) => statsOf(path) && !statsOf(join(additions, relative(source, path))))
    .map((path) => ({ target: join(target, relative(source, path)), source: path, kind: "read-only" }));
}

/** As in /a, /a/b and /a/b/c. */
function lineageOf(path: string): string[] {
  return path === "/" ? [] : [...lineageOf(dirname(path)), path];
}
