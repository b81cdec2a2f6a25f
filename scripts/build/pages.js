import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { root } from "./files.js";

const SOURCE = "packages/ui/src";

/** The pages share code with the rest, whose files import Node's modules. None of that may be left in the result. */
const withoutNode = {
  name: "without-node",
  setup(builder) {
    builder.onResolve({ filter: /^(node:|(level|msgpackr|pino|re2js|https?-proxy-agent)$)/ }, () => ({
      external: true,
      sideEffects: false,
    }));
  },
};

/** The web pages, as files under `folder`, and the paths that went into them. It needs the compiled packages. */
export async function pages(folder) {
  const { signatures } = await import(pathToFileURL(join(root, "packages/api/lib/index.js")));
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["main.tsx", "styles/style.css", "icon.svg"].map((name) => `${SOURCE}/${name}`),
    entryNames: "[name]-[hash]",
    outdir: folder,
    loader: { ".svg": "copy" },
    bundle: true,
    splitting: true,
    format: "esm",
    target: ["chrome123", "firefox124", "safari17.5"],
    conditions: ["source"],
    define: { SIGNATURES: JSON.stringify(signatures()) },
    plugins: [withoutNode],
    minify: true,
    metafile: true,
    write: false,
  });
  const needed = Object.values(metafile.outputs).flatMap(({ imports }) =>
    imports.filter((one) => one.external),
  );
  if (needed.length > 0)
    throw new Error(`A browser does not have ${needed.map(({ path }) => path).join(", ")}.`);

  const hashed = (_, stem, extension) =>
    outputFiles
      .map(({ path }) => basename(path))
      .find((name) => name.startsWith(`${stem}-`) && name.endsWith(extension));
  const html = readFileSync(join(root, SOURCE, "index.html"), "utf8").replace(
    /(?<=\/ui\/assets\/)(\w+)(\.\w+)/g,
    hashed,
  );
  const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  return {
    files: [...outputFiles, { path: join(folder, "index.html"), contents: Buffer.from(html) }],
    inputs: bundled,
  };
}
