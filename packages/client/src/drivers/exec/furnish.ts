// What is mounted on an exec task's folder to make its root.
import { chmodSync, existsSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { type Dictionary, DroverError, quote } from "@drover/base";
import { PATHS_INSIDE } from "../../files/layout.js";
import { isWithin, readIfReadable } from "../../host/system-files.js";
import type { Mount, RunSpec } from "../driver.js";
import { hostsFile, resolverConfig } from "../name-files.js";
import { SYSTEM_LAYERS } from "./sandbox.js";
import { type Layer, TaskRoot } from "./task-root.js";

/** Nomad's. */
const HOST_FOLDERS = [
  "/bin",
  "/etc",
  "/lib",
  "/lib32",
  "/lib64",
  "/run/resolvconf",
  "/run/systemd/resolve",
  "/sbin",
  "/usr",
];

export interface Furnishing {
  /** From the host's files to where tasks see them. Empty for the default. */
  readonly chrootEnv: Dictionary<string>;
  /** The agent's folders, which stay out of sight even if they lie in one of those. */
  readonly privateFolders: readonly string[];
}

export function furnish(
  spec: RunSpec,
  runFolder: string,
  { chrootEnv, privateFolders }: Furnishing,
  canOverlay: boolean,
): TaskRoot {
  const folder = realpathSync(spec.paths.task);
  const allocation = dirname(folder);
  const hostLayers = hostLayersOf(chrootEnv);
  const nameFiles = nameFilesOf(spec, runFolder);
  const layers: Layer[] = [
    ...SYSTEM_LAYERS,
    ...hostLayers,
    ...masksOf([...privateFolders, dirname(allocation)], hostLayers),
    { target: PATHS_INSIDE.shared, source: realpathSync(spec.paths.shared), kind: "writable" },
    ...nameFiles,
    ...spec.mounts.map(volumeOf),
  ];
  const root = new TaskRoot(folder);
  const depthOf = ({ target }: Layer): number => target.split("/").length;
  for (const layer of layers.sort((a, b) => depthOf(a) - depthOf(b))) {
    if (canOverlay && nameFiles.includes(layer)) root.standIn(layer.target);
    root.mount(layer);
  }
  return root;
}

function hostLayersOf(chrootEnv: Dictionary<string>): Layer[] {
  const given = Object.entries(chrootEnv);
  return (given.length > 0 ? given : HOST_FOLDERS.map((path) => [path, path] as const))
    .filter(([source]) => existsSync(source))
    .map(([source, target]) => ({
      target: resolve("/", target),
      source: realpathSync(source),
      kind: "host",
    }));
}

function masksOf(privateFolders: readonly string[], hostLayers: readonly Layer[]): Layer[] {
  const folders = [
    ...new Set(privateFolders.filter((path) => existsSync(path)).map((path) => realpathSync(path))),
  ];
  return hostLayers.flatMap(({ source = "", target }) => {
    const exposed = folders.filter((folder) => isWithin(source, folder));
    return exposed
      .filter((folder) => !exposed.some((other) => other !== folder && isWithin(other, folder)))
      .map((folder) => ({
        target: join(target, relative(source, folder)),
        source: undefined,
        kind: "sandbox",
      }));
  });
}

function nameFilesOf({ network: { dns, namespace } }: RunSpec, runFolder: string): Layer[] {
  const files = {
    ...(dns && { "resolv.conf": resolverConfig(dns, readIfReadable("/etc/resolv.conf") ?? "") }),
    ...(namespace?.hostname && { hosts: hostsFile([[namespace.address, namespace.hostname]]) }),
  };
  return Object.entries(files).map(([name, text]) => {
    const source = join(runFolder, name);
    writeFileSync(source, text);
    chmodSync(source, 0o644);
    return { target: `/etc/${name}`, source, kind: "read-only" };
  });
}

function volumeOf({ hostPath, taskPath, isReadOnly, propagation }: Mount): Layer {
  const refuse = (reason: string): Error =>
    new DroverError("invalid", `cannot mount ${quote(taskPath)}: ${reason}`);
  if (propagation === "bidirectional") throw refuse("an exec task's mounts cannot propagate to the host");
  if (!existsSync(hostPath)) throw refuse(`${quote(hostPath)} does not exist`);
  return {
    target: resolve("/", taskPath),
    source: realpathSync(hostPath),
    kind: isReadOnly ? "read-only" : "writable",
  };
}
