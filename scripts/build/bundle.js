import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { declarations } from "./declarations.js";
import { filesUnder, manifestOf, packageFolders, publish, root } from "./files.js";
import { licencesOf } from "./licences.js";
import { pages } from "./pages.js";

// Everything lands side by side in dist/, so `new URL("./name", import.meta.url)` finds a worker or
// a shell script there just as it does in a package's lib/.
const entryPoints = {
  cli: "packages/cli/src/main.ts",
  sdk: "packages/sdk/src/index.ts",
  "raft-worker": "packages/raft/src/thread/raft-worker.ts",
};

export async function bundle() {
  const dist = join(root, "dist");
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints,
    outdir: dist,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    conditions: ["source"],
    // A library among the devDependencies is bundled instead, less the parts that nothing uses.
    external: Object.keys(manifestOf(root).dependencies),
    // Each thread keeps the text of all that it loads. Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 120,
    metafile: true,
    write: false,
  });
  const scripts = packageFolders()
    .flatMap((folder) => filesUnder(join(folder, "src")))
    .filter((path) => path.endsWith(".sh"))
    .map((path) => ({ path: join(dist, basename(path)), contents: readFileSync(path) }));
  const ui = await pages(join(dist, "ui"));
  const licences = {
    path: join(dist, "THIRD-PARTY-LICENSES.txt"),
    contents: Buffer.from(licencesOf([...Object.keys(metafile.inputs), ...ui.inputs])),
  };
  publish(dist, [...outputFiles, ...scripts, ...ui.files, licences, ...declarations(join(dist, "types"))]);
}
