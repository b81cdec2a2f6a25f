import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { root } from "./files.js";

const ENTRY = "sdk/src/index";
const IMPORT = /(?<=\bfrom "|\bimport\(")(?:@drover\/(\w+)|(\.[^"]*)\.js)(?=")/g;

/** The SDK's declarations and those they import, as files under `folder` that need no workspace package. */
export function declarations(folder) {
  const scratch = mkdtempSync(join(tmpdir(), "drover-types-"));
  try {
    emitInto(scratch);
    const published = (module) => join(folder, module.replace("/src/", "/"));
    const reached = new Set([ENTRY]);
    const files = [];
    for (const module of reached) {
      const text = readFileSync(join(scratch, `${module}.d.ts`), "utf8").replace(IMPORT, (_, name, path) => {
        const imported = name ? `${name}/src/index` : join(dirname(module), path);
        reached.add(imported);
        const route = relative(dirname(published(module)), published(imported));
        return `${route.startsWith(".") ? "" : "./"}${route}.js`;
      });
      files.push({ path: `${published(module)}.d.ts`, contents: Buffer.from(text) });
    }
    return files;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function emitInto(outDir) {
  const packages = join(root, "packages");
  const project = {
    extends: join(root, "tsconfig.json"),
    compilerOptions: {
      noEmit: false,
      noCheck: true,
      declaration: true,
      emitDeclarationOnly: true,
      typeRoots: [join(root, "node_modules/@types")],
      // Nothing is emitted for a file that is reached through node_modules.
      paths: { "@drover/*": [join(packages, "*/src/index.ts")] },
      rootDir: packages,
      outDir,
    },
    files: [join(packages, `${ENTRY}.ts`)],
    include: [],
  };
  writeFileSync(join(outDir, "tsconfig.json"), JSON.stringify(project));
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "--project", outDir], { stdio: "inherit" });
}
