// Shows that the simulator finds bugs: builds it with one mistake at a time, and runs seeds until one fails.
// Words on the command line pick the bugs whose names hold them.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { manifestOf, root } from "./build/files.js";
import { bugs } from "./planted-bugs/bugs.js";

const MOST_SEEDS = 1000;
const SOUND_RUNNER = join(root, "packages/sim/lib/runner/main.js");

function plant({ name, file, right, wrong }, outdir) {
  const path = join(root, "packages", file);
  const parts = readFileSync(path, "utf8").split(right);
  if (parts.length !== 2) throw new Error(`To plant "${name}", ${file} must hold this once: ${right}`);
  const replace = (loaded) =>
    loaded.path === path ? { contents: parts.join(wrong), loader: "ts" } : undefined;
  return build({
    absWorkingDir: root,
    entryPoints: ["packages/sim/src/runner/main.ts", "packages/sim/src/runner/worker.ts"],
    outdir,
    bundle: true,
    format: "esm",
    platform: "node",
    conditions: ["source"],
    external: Object.keys(manifestOf(root).dependencies),
    logLevel: "error",
    plugins: [{ name: "plant", setup: (builder) => builder.onLoad({ filter: /\.ts$/ }, replace) }],
  });
}

/** The first seed that fails, and what it found. */
function firstFailure(runner, { file }, ...flags) {
  const kind = file.startsWith("raft/") ? ["--raft"] : [];
  const { stdout, stderr } = spawnSync(process.execPath, [runner, ...kind, "--bail", ...flags], {
    encoding: "utf8",
  });
  if (!/^\d+ passed, \d+ failed$/m.test(stdout)) throw new Error(`The simulator did not run:\n${stderr}`);
  const [, seed, finding] = /^Seed (\d+) failed:\n *(.*)/m.exec(stdout) ?? [];
  return seed && { seed, finding };
}

async function isCaught(bug, folder) {
  await plant(bug, folder);
  const search = (...flags) => firstFailure(join(folder, "main.js"), bug, ...flags);
  const failure = (bug.seed && search("--seeds=1", `--from=${bug.seed}`)) || search(`--seeds=${MOST_SEEDS}`);
  const failsAnyway = failure && firstFailure(SOUND_RUNNER, bug, "--seeds=1", `--from=${failure.seed}`);
  if (!failure) console.log(`MISSED  ${bug.name}, in ${MOST_SEEDS} seeds`);
  else if (failsAnyway) console.log(`UNSURE  ${bug.name}: seed ${failure.seed} fails without it too`);
  else console.log(`caught  ${bug.name}\n        seed ${failure.seed}: ${failure.finding.slice(0, 120)}`);
  return Boolean(failure) && !failsAnyway;
}

const words = process.argv.slice(2);
const chosen = bugs.filter(({ name }) => words.every((word) => name.includes(word)));
// From here the bundle finds its libraries.
const parent = join(root, "node_modules/.cache");
mkdirSync(parent, { recursive: true });
const folder = mkdtempSync(join(parent, "planted-"));
let caught = 0;
writeFileSync(join(folder, "package.json"), '{"type": "module"}');
try {
  for (const bug of chosen) if (await isCaught(bug, folder)) caught++;
} finally {
  rmSync(folder, { recursive: true });
}
console.log(`${caught} caught, ${chosen.length - caught} missed`);
process.exitCode = caught > 0 && caught === chosen.length ? 0 : 1;
