import { spawnSync } from "node:child_process";

/** Flags of `unshare`. Nothing inside can reach out, and every process inside ends with the first. */
export const SEALED = ["--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"];

/** The address of the sealed machine, whose default route leads nowhere. */
export const ADDRESS = "10.200.0.1";

// The shell stays as the first process, to reap orphans.
const INIT = `set -e
  mount -t tmpfs tmpfs /run
  ip link set lo up
  ip link add uplink up type veth peer name nowhere
  ip link set nowhere up
  ip address add ${ADDRESS}/24 dev uplink
  ip route add default dev uplink
  touch /run/sealed
  "$@"; exit`;

export function requireRoot() {
  if (process.getuid() !== 0) throw new Error("These tests make namespaces, which needs root.");
}

/** Runs a command on a machine made of namespaces, and gives its exit code. Nothing can be fetched from inside. */
export function runSealed(command, env = {}) {
  const options = { stdio: "inherit", env: { ...process.env, ...env } };
  return spawnSync("unshare", [...SEALED, "bash", "-c", INIT, "init", ...command], options).status ?? 1;
}
