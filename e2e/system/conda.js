import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { succeed } from "./workbench.js";

/** Installs conda-forge's packages until this process ends. Gives the folder of their programs. */
export async function fromCondaForge(...packages) {
  const root = mkdtempSync(join(tmpdir(), "drover-conda-"));
  process.once("exit", () => rmSync(root, { recursive: true, force: true }));
  await succeed(
    root,
    "micromamba",
    "create",
    "-qy",
    "-p",
    join(root, "env"),
    "-c",
    "conda-forge",
    ...packages,
  );
  return join(root, "env/bin");
}
