import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { filesUnder, packageFolders, publish, root } from "./files.js";

// Everything lands side by side in dist/, so `new URL("./name", import.meta.url)` finds a worker or
// a shell script there just as it does in a package's lib/.
const entryPoints = {
  cli: "packages/cli/src/main.ts",
  sdk: "packages/sdk/src/index.ts",
  "raft-worker": "packages/raft/src/thread/raft-worker.ts",
};

export async function bundle() {
  const dist = join(root, "dist");
  const { dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints,
    outdir: dist,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    conditions: ["source"],
    external: Object.keys(dependencies),
    write: false,
  });
  const scripts = packageFolders()
    .flatMap((folder) => filesUnder(join(folder, "src")))
    .filter((path) => path.endsWith(".sh"))
    .map((path) => ({ path: join(dist, basename(path)), contents: readFileSync(path) }));
  publish(dist, [...outputFiles, ...scripts]);
}
