// The commands that build a sandbox and lead into it.
//
// bubblewrap makes the namespaces. It cannot change user, so its root is an antechamber that holds only the launcher
// kit and, at /task, the task's root. There the kit sheds all privileges but two, which one last program uses to
// step into the task's root and become its user. Commands join the namespaces, and take the same steps.
import { resolve } from "node:path";
import type { Account } from "../process/account.js";
import type { Terminals } from "../process/entry.js";
import { requireTool, type Tools } from "../process/programs.js";
import { fromKit } from "./launcher-kit.js";
import type { Layer } from "./task-root.js";

const KIT = "/launcher";
const ROOT = "/task";
const KIT_INSIDE = "/dev/.launcher";
const NOBODY = 65_534;
/** Of /sys, the hardware. The rest has other tasks' cgroups, and the machine's firmware. */
const SYS_FOLDERS = ["block", "bus", "class", "dev", "devices", "kernel/mm"].map((name) => `/sys/${name}`);

/**
 * What bubblewrap cannot do, or not before 0.11, done first in a copy of the host's mounts. The arguments are steps:
 *
 *   seal PATH            makes it read-only
 *   detach PATH          keeps the host's later mounts from propagating to it
 *   overlay PATH BELOW   shows that folder's files in it too; by descriptor, since a path may hold "," or ":"
 */
const PREPARE = `set -e
  while :; do
    case $1 in
      seal) mount -n -o remount,bind,ro "$2"; shift 2 ;;
      detach) mount -n --rbind --make-rprivate "$2" "$2"; shift 2 ;;
      overlay) mount -n -t overlay -o ro,lowerdir=/proc/self/fd/8:/proc/self/fd/9 overlay "$2" 8<"$2" 9<"$3"; shift 3 ;;
      *) exec "$@" ;;
    esac
  done`;

/** Makes a /dev whose terminals are those of the folder given. Of the host's devices, `script` needs only one. */
const BORROW_TERMINALS = `mount -n -t tmpfs -o mode=755 tmpfs /dev &&
  ln -s "$1" "$1/ptmx" /proc/self/fd "/proc/$PPID/root/dev/null" /dev && shift && exec "$@"`;

export interface Sandbox {
  /** The host's folder of the launcher kit. */
  readonly kit: string;
  /** The first is the task's root. */
  readonly layers: readonly Layer[];
  readonly hasOwnPids: boolean;
  readonly hasOwnIpc: boolean;
  readonly networkPath: string | undefined;
  readonly hostname: string;
  /** On the host. */
  readonly privateVolumes: readonly string[];
}

export interface Identity {
  readonly account: Account;
  readonly capabilities: readonly string[];
  /** As the task sees it. */
  readonly workDir: string;
}

/** What a sandbox fills by itself. */
export const SYSTEM_LAYERS: readonly Layer[] = ["/dev", "/proc", "/sys"].map((target) => ({
  target,
  source: undefined,
  kind: "sandbox",
}));

/** Only runs its arguments, inside. */
export const RELAY = [...fromKit(KIT_INSIDE, "setpriv"), "--no-new-privs", "--"];

export function building(sandbox: Sandbox, identity: Identity, tools: Tools): string[] {
  const { kit, layers, networkPath, hostname, privateVolumes } = sandbox;
  const kept = [...identity.capabilities, "setgid", "setpcap", "setuid", "sys_chroot"];
  const isPrivileged = identity.account.uid === 0 || identity.capabilities.length > 0;
  const when = (condition: boolean, ...words: string[]): string[] => (condition ? words : []);
  const steps = [
    // Devices are the host's own files, which a task with some privilege could chmod.
    ...when(isPrivileged, "seal", "/dev"),
    ...privateVolumes.flatMap((path) => ["detach", path]),
    ...layers.flatMap(({ source, additions }) => (source && additions ? ["overlay", additions, source] : [])),
  ];
  return [
    ...(networkPath === undefined ? [] : [requireTool(tools, "nsenter"), `--net=${networkPath}`, "--"]),
    ...(steps.length > 0 ? inOwnMounts(PREPARE, steps, tools) : []),
    // Its processes stay, as root with no capabilities. With two group IDs, they cannot be traced by a task that is too.
    [requireTool(tools, "setpriv"), `--rgid=${NOBODY}`, "--egid=0", "--clear-groups", "--"],
    requireTool(tools, "bwrap"),
    "--die-with-parent",
    // With host pids it would otherwise leave no process of its own inside, for commands to join.
    ...when(!sandbox.hasOwnPids, "--lock-file", `${KIT}/env`),
    ...when(sandbox.hasOwnPids, "--unshare-pid"),
    ...when(sandbox.hasOwnIpc, "--unshare-ipc"),
    ...when(hostname !== "", "--unshare-uts", "--hostname", hostname),
    ["--cap-drop", "ALL", ...kept.flatMap((name) => ["--cap-add", `CAP_${name.toUpperCase()}`])],
    ["--ro-bind", kit, KIT],
    layers.flatMap((layer) => mounting(layer, kit)),
    ["--symlink", `${ROOT}/proc`, "/proc"],
    ["--remount-ro", "/"],
    ["--chdir", "/"],
    "--",
    steppingIn(identity),
  ].flat();
}

export function joining(anchor: number, identity: Identity, hasTerminal: boolean, tools: Tools): string[] {
  return [
    [
      requireTool(tools, "nsenter"),
      `--target=${anchor}`,
      "--mount",
      "--pid",
      "--ipc",
      "--uts",
      "--net",
      "--",
    ],
    // nsenter stays as the parent, and Ctrl-C would end it too if the command did not take the terminal for itself.
    hasTerminal ? [...fromKit(KIT, "setsid"), "--ctty", "--"] : [],
    steppingIn(identity),
  ].flat();
}

/** Each step of the way to them is a mount point, which no task can replace. */
export function terminalsOf(anchor: number, tools: Tools): Terminals {
  const root = `/proc/${anchor}/root${ROOT}`;
  return { root, launcher: inOwnMounts(BORROW_TERMINALS, [`${root}/dev/pts`], tools) };
}

/** Builds an empty one, in which nothing runs but the last of the kit. */
export function rehearsal(kit: string, tools: Tools): string[] {
  const layers = [{ target: "/", source: undefined, kind: "sandbox" } as const, ...SYSTEM_LAYERS];
  const sandbox = {
    kit,
    layers,
    hasOwnPids: true,
    hasOwnIpc: true,
    networkPath: undefined,
    hostname: "",
    privateVolumes: [],
  };
  const account = { uid: NOBODY, gid: NOBODY, groups: [NOBODY], env: {} };
  return building(sandbox, { account, capabilities: [], workDir: "/" }, tools);
}

/** Fails where the kernel has no overlays, or cannot make one of the agent's file system. */
export function overlayRehearsal(kit: string, tools: Tools): string[] {
  return [...inOwnMounts(PREPARE, ["overlay", kit, "/etc"], tools), "true"];
}

function inOwnMounts(script: string, args: readonly string[], tools: Tools): string[] {
  requireTool(tools, "mount");
  const unshare = [requireTool(tools, "unshare"), "--mount", "--propagation=slave", "--"];
  return [...unshare, "/bin/sh", "-c", script, "sh", ...args];
}

function mounting(layer: Layer, kit: string): string[] {
  const { source, kind, additions } = layer;
  const target = resolve(ROOT + layer.target);
  if (source !== undefined)
    return [kind === "writable" ? "--bind" : "--ro-bind", additions ?? source, target];
  switch (layer.target) {
    case "/proc":
      // Root needs no capability to write there.
      return ["--proc", target, "--ro-bind", "/proc/sys", `${target}/sys`];
    case "/dev":
      return [
        ["--dev", target],
        ["--perms", "1777", "--tmpfs", `${target}/shm`],
        ["--mqueue", `${target}/mqueue`],
        ["--ro-bind", kit, ROOT + KIT_INSIDE],
      ].flat();
    case "/sys":
      return ["--tmpfs", target, ...SYS_FOLDERS.flatMap((path) => ["--ro-bind-try", path, ROOT + path])];
    default:
      return ["--tmpfs", target];
  }
}

function steppingIn({ account: { uid, gid, groups }, capabilities, workDir }: Identity): string[] {
  const only = (names: readonly string[]): string => ["-all", ...names.map((name) => `+${name}`)].join(",");
  const [own, isRoot] = [only(capabilities), uid === 0];
  return [
    // What root may inherit outlasts the bounding set, but can be raised only before that shrinks.
    [
      ...fromKit(KIT, "setpriv"),
      `--inh-caps=${only([...capabilities, "sys_chroot", ...(isRoot ? [] : ["setuid"])])}`,
      "--",
    ],
    [...fromKit(KIT, "setpriv"), `--regid=${gid}`, `--groups=${groups.join(",")}`, "--no-new-privs"],
    [`--bounding-set=${own}`, `--ambient-caps=${own}`],
    // A change of user would otherwise clear them.
    !isRoot && capabilities.length > 0 ? ["--securebits=+no_setuid_fixup", "--"] : ["--"],
    [
      ...fromKit(KIT, "unshare"),
      `--root=${ROOT}`,
      `--wd=${workDir}`,
      ...(isRoot ? [] : [`--setuid=${uid}`]),
      "--",
    ],
    [...fromKit(KIT_INSIDE, "setpriv"), `--inh-caps=${own}`, "--"],
    fromKit(KIT_INSIDE, "env"),
  ].flat();
}
