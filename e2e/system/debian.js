import { spawnSync } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { succeed } from "./workbench.js";

/** Goes before a command. Several suites run at once, and apt would refuse the second. */
export const ALONE_WITH_APT = ["flock", join(tmpdir(), "drover-apt.lock")];

/** Installs those of Debian's packages that are missing. */
export async function install(...packages) {
  const isInstalled = (name) =>
    spawnSync("dpkg-query", ["-Wf", "${db:Status-Status}", name], { encoding: "utf8" }).stdout ===
    "installed";
  const missing = packages.filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  const apt = (...args) =>
    succeed(tmpdir(), ...ALONE_WITH_APT, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", ...args);
  await apt("update");
  await apt("install", "--no-install-recommends", ...missing);
}
