// Runs this folder's tests, or mocha with the arguments given, on a machine made of namespaces.
import { spawnSync } from "node:child_process";
import { installConsul } from "../consul/agent.js";
import { install } from "../debian.js";
import { installNomad } from "../nomad/programs.js";
import { ADDRESS, SEALED } from "../sealed.js";

if (process.getuid() !== 0) throw new Error("These tests make namespaces, which needs root.");
await install(
  "bubblewrap",
  "busybox-static",
  "containernetworking-plugins",
  "curl",
  "docker-registry",
  "docker.io",
  "e2fsprogs",
  "iproute2",
  "iptables",
  "openssl",
  "procps",
);
// Nothing can be fetched from inside. Agents look for the program on their PATH.
const consul = await installConsul();
const nomad = await installNomad();

// The shell stays as the first process, to reap orphans.
const init = `set -e
  mount -t tmpfs tmpfs /run
  ip link set lo up
  ip link add uplink up type veth peer name nowhere
  ip link set nowhere up
  ip address add ${ADDRESS}/24 dev uplink
  ip route add default dev uplink
  "$@"; exit`;
const given = process.argv.slice(2);
const mocha = ["node_modules/.bin/mocha", ...(given.length > 0 ? given : ["e2e/system/workloads/*.test.js"])];
const { status } = spawnSync("unshare", [...SEALED, "bash", "-c", init, "init", ...mocha], {
  stdio: "inherit",
  env: {
    ...process.env,
    PATH: `${process.env.PATH}:${consul}`,
    INSTALLED_CONSUL: consul,
    INSTALLED_NOMAD: nomad,
  },
});
process.exitCode = status ?? 1;
