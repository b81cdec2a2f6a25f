// What is measured. Each has a `name`, and the `command` that starts it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const DROVER = fileURLToPath(new URL("../bin/drover.cjs", import.meta.url));

/** By name. One that is not on PATH is left out. */
export function findPrograms(nodeFlags) {
  const programs = { drover: { name: "drover", command: [process.execPath, ...nodeFlags, DROVER] } };
  for (const name of ["nomad", "etcd"]) {
    const path = process.env.PATH.split(":")
      .map((folder) => join(folder, name))
      .find(existsSync);
    if (path) programs[name] = { name, command: [path] };
  }
  return programs;
}
