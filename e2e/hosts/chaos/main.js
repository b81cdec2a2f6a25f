// npm run chaos -- --minutes N --seed S. The seed fixes the faults and their order, but not what they happen to hit.
import { randomInt } from "node:crypto";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { runSealed } from "../../system/sealed.js";
import { BUILD_FLAGS, fetchBuild, prepareHosts } from "../builds.js";

const options = {
  ...BUILD_FLAGS,
  minutes: { type: "string", default: "20" },
  seed: { type: "string", default: String(randomInt(1e9)) },
};
const { minutes, seed, ...build } = parseArgs({ options }).values;
if (!(Number(minutes) > 0 && Number(minutes) <= 24 * 60)) {
  console.error("--minutes takes a number above 0, and up to a day's.");
  process.exit(1);
}
await prepareHosts();
const run = fileURLToPath(new URL("run.js", import.meta.url));
process.exitCode = runSealed([process.execPath, run, fetchBuild(build), minutes, seed]);
