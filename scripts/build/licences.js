import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { manifestOf, root } from "./files.js";

/** The licence of every library among `inputs`, the paths from the root that went into a bundle. */
export function licencesOf(inputs) {
  const libraries = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...libraries].map((library) => noticeOf(join(root, library))).sort();
  return ["The files in this folder include code from these libraries.", ...notices].join("\n\n") + "\n";
}

function noticeOf(folder) {
  const { name, version } = manifestOf(folder);
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} cannot be bundled: it has no licence file.`);
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`## ${name} ${version}`, ...texts].join("\n\n");
}
