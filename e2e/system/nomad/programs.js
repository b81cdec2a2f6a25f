import { join } from "node:path";
import { fromCondaForge } from "../conda.js";

/** A run in namespaces of its own has had it installed beforehand. */
let installed = process.env.INSTALLED_NOMAD;

/** Gives the program's path. */
export async function installNomad() {
  return (installed ??= fromCondaForge("nomad=1.11.3").then((folder) => join(folder, "nomad")));
}
