import { existsSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { requireRoot, runSealed } from "../e2e/system/sealed.js";
import { median } from "./meters.js";
import { findPrograms } from "./programs.js";
import { tableOf } from "./report.js";
import { Trial } from "./trial.js";
import { cases } from "./workloads/index.js";

const USAGE = `Usage: npm run bench -- [FLAGS] [WORKLOAD[.CASE]]...

Measures drover, beside nomad and etcd if they are on PATH. It needs root, to run them where they can reach nothing.

  --runs N         Each figure is the median of so many (3)
  --scale X        Multiplies jobs, nodes and tasks (1)
  --alone          Measure only drover
  --json FILE      Also write every run's figures there
  --node-flag F    Pass this to the Node of drover's agents, as in --node-flag=--cpu-prof

Cases: ${Object.keys(cases).join(", ")}
Those of "scale" take minutes and up to 12 GB, and "pages" needs chromium. They run only when named.`;

function refuse(message) {
  console.error(`${message}\n\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  const options = {
    runs: { type: "string", default: "3" },
    scale: { type: "string", default: "1" },
    alone: { type: "boolean" },
    json: { type: "string" },
    "node-flag": { type: "string", multiple: true, default: [] },
    help: { type: "boolean" },
  };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch ({ message }) {
    return refuse(message);
  }
}

const { values: flags, positionals: wanted } = readArguments();
if (flags.help) {
  console.log(USAGE);
  process.exit(0);
}
const [runs, scale] = [Number(flags.runs), Number(flags.scale)];
if (!Number.isInteger(runs) || runs < 1 || !(scale > 0)) refuse("--runs and --scale must be above 0.");
const matches = (name, word) => name === word || name.startsWith(`${word}.`);
for (const word of wanted)
  if (!Object.keys(cases).some((name) => matches(name, word))) refuse(`There is no case "${word}".`);
const chosen = Object.keys(cases).filter((name) =>
  wanted.length === 0 ? !/^(scale|pages)\./.test(name) : wanted.some((word) => matches(name, word)),
);

if (!existsSync("/run/sealed")) {
  requireRoot();
  process.exit(runSealed([process.execPath, fileURLToPath(import.meta.url), ...process.argv.slice(2)]));
}

const programs = findPrograms(flags["node-flag"]);
const results = [];
const failures = [];
for (const name of chosen) {
  const { rival, run } = cases[name];
  const sides = [programs.drover, ...(flags.alone || !programs[rival] ? [] : [programs[rival]])];
  const figures = new Map(sides.map((side) => [side, []]));
  for (let round = 0; round < runs; round++)
    // Neither always has the machine as the other left it.
    for (const side of round % 2 === 0 ? sides : sides.toReversed()) {
      const label = `${name}, ${side.name}, run ${round + 1} of ${runs}`;
      const trial = new Trial(side, scale, (text) => console.error(`${label}: ${text}`));
      try {
        figures.get(side).push(await run(trial));
        trial.say(`done in ${trial.seconds.toFixed(0)} s`);
      } catch (error) {
        trial.say(`FAILED: ${error.message}\n${trial.lastWords()}`);
      } finally {
        await trial.end();
      }
    }
  for (const [side, { length }] of figures)
    if (length < runs) failures.push(`${name}: ${runs - length} of ${runs} runs of ${side.name} FAILED.`);
  const [ours, theirs = []] = figures.values();
  for (const metric of Object.keys(ours[0] ?? {})) {
    const [all, rivals] = [ours, theirs].map((each) => each.map((one) => one[metric]));
    const against = rivals.length > 0 && { rival, theirs: median(rivals), theirRuns: rivals };
    results.push({ metric: `${name}.${metric}`, drover: median(all), runs: all, ...against });
  }
}
console.log([tableOf(results), ...failures].join("\n"));
if (flags.json) writeFileSync(flags.json, `${JSON.stringify(results, null, 2)}\n`);
process.exit(failures.length > 0 ? 1 : 0);
