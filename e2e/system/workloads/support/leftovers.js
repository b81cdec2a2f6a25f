// All that an allocation could leave behind on the machine.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

export const shell = (script) => execFileSync("sh", ["-c", script], { encoding: "utf8" });
const linesOf = (text) => text.split("\n").filter((line) => line !== "");
const namesIn = (folder) => (existsSync(folder) ? readdirSync(folder) : []);

export function networkTraces() {
  return {
    namespaces: namesIn("/run/netns"),
    interfaces: linesOf(shell("ip -brief link")).filter((line) => line.startsWith("veth")),
    // A firewall with none of them is what the first allocation leaves.
    rules: linesOf(shell("iptables-save; ip6tables-save")).filter((line) =>
      /CNI-(DN-)?[\da-f]{20}|\/(32|128) -[jm] (ACCEPT|conntrack)/.test(line),
    ),
    leases: namesIn("/run/cni/nomad").filter((name) => /^[\da-f]+[.:]/.test(name)),
  };
}

export const NO_TRACES = { namespaces: [], interfaces: [], rules: [], leases: [] };

export function firewall() {
  return linesOf(shell("iptables-save; ip6tables-save"))
    .filter((line) => !line.startsWith("#"))
    .map((line) => line.replace(/ \[\d+:\d+\]$/, ""));
}

export function mounts() {
  return linesOf(readFileSync("/proc/self/mounts", "utf8")).map((line) =>
    line.split(" ")[1].replaceAll("\\040", " "),
  );
}

export const mountsBelow = (root) => mounts().filter((path) => path.startsWith(root));

export function unmountBelow(root) {
  for (const path of mountsBelow(root).toReversed())
    if (mounts().includes(path)) execFileSync("umount", ["--lazy", path]);
}

/** Of this test's own PID namespace. */
export function processes() {
  return linesOf(shell("exec ps -e -o pid=,stat=,args=")).flatMap((line) => {
    const [, pid, state, command] = /^\s*(\d+) (\S+)\s+(.*)$/.exec(line);
    return state.startsWith("Z") || !existsSync(`/proc/${pid}/cwd`) ? [] : { pid: Number(pid), command };
  });
}

/** Each comes before its children. */
export const allCgroups = () => folderTree("/sys/fs/cgroup");

/** Those whose paths have any of these in them. */
export function cgroups(marks) {
  return allCgroups().filter((path) => marks.some((mark) => path.includes(mark)));
}

/** Other tests remove theirs meanwhile, which makes `find` fail even with -ignore_readdir_race. */
function folderTree(root) {
  try {
    const children = readdirSync(root, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    return [root, ...children.flatMap(({ name }) => folderTree(`${root}/${name}`))];
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ENODEV") return [];
    throw error;
  }
}

/** What each leads to, less the numbers that tell one socket or log of the store from the next. */
export function openFiles(pid) {
  return readdirSync(`/proc/${pid}/fd`)
    .map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`).replace(/\[\d+\]$|\d{6}(?=(\.log)?$)/, ""))
    .sort();
}
