// Runs this folder's tests, or mocha with the arguments given, on a machine made of namespaces.
import { installConsul } from "../consul/agent.js";
import { install } from "../debian.js";
import { installNomad } from "../nomad/programs.js";
import { requireRoot, runSealed } from "../sealed.js";

requireRoot();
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
// Agents look for the program on their PATH.
const consul = await installConsul();
const nomad = await installNomad();

const given = process.argv.slice(2);
const mocha = ["node_modules/.bin/mocha", ...(given.length > 0 ? given : ["e2e/system/workloads/*.test.js"])];
process.exitCode = runSealed(mocha, {
  PATH: `${process.env.PATH}:${consul}`,
  INSTALLED_CONSUL: consul,
  INSTALLED_NOMAD: nomad,
});
