// npm run test:hosts -- [--version V | --commit REF | --file PATH | --url URL] [-- MOCHA'S ARGUMENTS]
// Runs the suites on hosts that are provisioned with that build, or with the working tree's.
import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { install } from "../system/debian.js";
import { runSealed } from "../system/sealed.js";
import { BUILD_FLAGS, fetchBuild, prepareHosts } from "./builds.js";

const { values, positionals } = parseArgs({ options: BUILD_FLAGS, allowPositionals: true });
const PATH = `${await prepareHosts("consul", "vault", "docker")}:${process.env.PATH}`;
await install("busybox-static", "openssh-client", "openssh-server", "shellcheck", "sudo", "systemd");
const folderOf = (program) =>
  dirname(execFileSync("sh", ["-c", `command -v ${program}`], { env: { PATH }, encoding: "utf8" }));

const files =
  positionals.length > 0 ? positionals : ["e2e/hosts/suites/*.test.js", "e2e/hosts/deploy/*.test.js"];
process.exitCode = runSealed(["node_modules/.bin/mocha", ...files], {
  PATH,
  BUILD: fetchBuild(values),
  INSTALLED_CONSUL: folderOf("consul"),
  INSTALLED_VAULT: folderOf("vault"),
});
