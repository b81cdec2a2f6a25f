// What `volume create` and `volume register` share.
import { DroverError } from "@drover/base";
import { readVolumeFile, type VolumeFile } from "@drover/jobspec";
import { text, toggle } from "../command-line/flags.js";
import { readFileOrStdin } from "../command-line/input-file.js";
import type { Terminal } from "../terminal/terminal.js";

export const FILE_DETAILS =
  "The file is in HCL or JSON, as `volume init` writes it. The path - is standard input.";

export const specificationFlags = {
  id: text("id", "The host volume to update."),
  "policy-override": toggle("Has no effect: there are no Sentinel policies."),
};

export async function readSpecification(
  path: string,
  id: string | undefined,
  terminal: Terminal,
): Promise<VolumeFile> {
  const file = readVolumeFile(await readFileOrStdin(path, terminal));
  if (id === undefined) return file;
  if (file.spec.ID !== "" && file.spec.ID !== id)
    throw new DroverError("invalid", "-id is not the id that the file gives.");
  return file.type === "host" ? { ...file, spec: { ...file.spec, ID: id } } : file;
}
