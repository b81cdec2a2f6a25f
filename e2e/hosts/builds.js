// What the commands that make hosts do first, while the network is still in reach.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CHECKOUT } from "../support/npm-start.js";
import { ALONE_WITH_APT, install } from "../system/debian.js";
import { requireRoot } from "../system/sealed.js";

export const DEPLOY = join(CHECKOUT, "deploy");

/** For `parseArgs`. Each names a build, as for deploy/provision. */
export const BUILD_FLAGS = Object.fromEntries(
  ["version", "releases", "commit", "file", "url"].map((name) => [name, { type: "string" }]),
);

/** It goes when this process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "drover-hosts-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Ends this process if it fails, since it has said why. */
function deploy(command, flags, launcher = []) {
  const [program, ...args] = [...launcher, join(DEPLOY, command), ...flags];
  try {
    execFileSync(program, args, { stdio: "inherit" });
  } catch {
    process.exit(1);
  }
}

/** Hosts have this machine's programs. Gives the folder that has the extra ones. */
export async function prepareHosts(...extras) {
  requireRoot();
  await install("curl", "nftables", "procps");
  const folder = scratchFolder();
  const places = [`--tools=${folder}/tools`, `--bin=${folder}/bin`];
  deploy("prepare", ["--role=client", ...places, ...extras.map((name) => `--with=${name}`)], ALONE_WITH_APT);
  return `${folder}/bin`;
}

/** Gives the path of its archive. With none of `BUILD_FLAGS`, it is the working tree's. */
export function fetchBuild(values = {}) {
  const folder = scratchFolder();
  const flags = Object.keys(BUILD_FLAGS).flatMap((name) => (values[name] ? `--${name}=${values[name]}` : []));
  if (flags.length > 0) {
    deploy("fetch-build", [`--output=${folder}/drover.tgz`, ...flags]);
    return join(folder, "drover.tgz");
  }
  const pack = ["pack", "--ignore-scripts", "--loglevel=error", `--pack-destination=${folder}`];
  return join(folder, execFileSync("npm", pack, { cwd: CHECKOUT, encoding: "utf8" }).trim());
}
