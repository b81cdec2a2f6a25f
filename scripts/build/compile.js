import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "esbuild";
import { filesUnder, packageFolders, publish } from "./files.js";

export async function compile() {
  await Promise.all(packageFolders().map(compilePackage));
}

async function compilePackage(folder) {
  const [src, lib] = [join(folder, "src"), join(folder, "lib")];
  const files = filesUnder(src).filter((path) => !/\.(d\.ts|tsx|css)$/.test(path));
  const { outputFiles } = await build({
    entryPoints: files.filter((path) => path.endsWith(".ts")),
    outbase: src,
    outdir: lib,
    format: "esm",
    target: "node20",
    sourcemap: true,
    sourcesContent: false,
    write: false,
  });
  const assets = files
    .filter((path) => !path.endsWith(".ts"))
    .map((path) => ({ path: join(lib, relative(src, path)), contents: readFileSync(path) }));
  publish(lib, [...outputFiles, ...assets]);
}
