import { spawnSync } from "node:child_process";
import { tmpdir } from "node:os";
import { succeed } from "./workbench.js";

/** Installs those of Debian's packages that are missing. */
export async function install(...packages) {
  const isInstalled = (name) =>
    spawnSync("dpkg-query", ["-Wf", "${db:Status-Status}", name], { encoding: "utf8" }).stdout ===
    "installed";
  const missing = packages.filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  const apt = (...args) =>
    succeed(tmpdir(), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", ...args);
  await apt("update");
  await apt("install", "--no-install-recommends", ...missing);
}
