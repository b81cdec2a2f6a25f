// Finds and reads the files that `-config` names.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { compareText, DroverError, lookUp, messageOf, quote, systemCode } from "@drover/base";
import { parseLegacyBody, Source } from "@drover/hcl";
import { type Layer, layerOf } from "./layer.js";

const CAUSES = { ENOENT: "there is no such file or folder", EACCES: "permission denied" };

/** A file is itself. A folder is its own .hcl and .json files, by name, less editors' lock files. */
export function filesAt(path: string): string[] {
  if (!isFolder(path)) return [path];
  return reading(path, () => readdirSync(path))
    .filter((name) => /\.(hcl|json)$/.test(name) && !/^\.[#_]/.test(name))
    .sort(compareText)
    .map((name) => join(path, name))
    .filter((file) => !isFolder(file));
}

export function fileLayer(path: string): Layer {
  const source = new Source(
    path,
    reading(path, () => readFileSync(path)),
  );
  return layerOf(parseLegacyBody(source), { source, start: 0, end: 0 });
}

function isFolder(path: string): boolean {
  return reading(path, () => statSync(path)).isDirectory();
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const code = systemCode(error);
    if (code === undefined) throw error;
    const cause = lookUp(CAUSES, code) ?? messageOf(error);
    throw new DroverError("invalid", `Cannot read configuration from ${quote(path)}: ${cause}.`, {
      cause: error,
    });
  }
}
