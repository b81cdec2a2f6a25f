// Five servers and five clients at work under faults, then a calm, and then the verdicts. It runs on a sealed machine.
import { cpSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { seededRandom } from "@drover/base";
import { Fleet } from "../fleet.js";
import { Storm } from "./faults.js";
import { MemoryWatch } from "./memory.js";
import { agentsAreSound, jobsAreAtTheirCounts, noProcessIsStray, serversAgree } from "./verdicts.js";
import { Work } from "./work.js";

const [build, minutes, seed] = process.argv.slice(2);
const durationMs = minutes * 60_000;
const startMs = Date.now();
const say = (text) => console.log(`${((Date.now() - startMs) / 1000).toFixed(1).padStart(7)}s  ${text}`);

/** Short, so that the state stops growing within minutes, and memory with it. */
const TIDY = `server {
  job_gc_interval         = "15s"
  job_gc_threshold        = "1m"
  eval_gc_threshold       = "1m"
  batch_eval_gc_threshold = "1m"
  deployment_gc_threshold = "1m"
  failover_heartbeat_ttl  = "20s"
  raft_snapshot_threshold = 1000
  raft_trailing_logs      = 200
}`;

const fleet = new Fleet();
await fleet.boot({ servers: 5, clients: 5 });
let isSound = false;
try {
  fleet.configure("server/tidy.hcl", TIDY);
  fleet.configure("client/tidy.hcl", "client { gc_max_allocs = 20 }");
  await fleet.provision(build, { isSecured: true });
  isSound = await weather();
} finally {
  if (!isSound) keepLogs();
  await fleet.stop();
}
process.exit(isSound ? 0 : 1);

async function weather() {
  // A restart would hide a leak, so one of each role is never ended.
  const veterans = [fleet.servers[0], fleet.clients[0]];
  const storm = new Storm(fleet, { random: seededRandom(seed), veterans, say });
  const work = new Work(fleet, seededRandom(`${seed} work`));
  const memory = new MemoryWatch(veterans);
  await work.begin();
  say(`Seed ${seed}: ${minutes} minutes of faults`);
  const stormy = AbortSignal.timeout(durationMs);
  await Promise.all([storm.rage(stormy), work.run(stormy), memory.run(stormy)]);
  say(`Faults: ${JSON.stringify(storm.tally)}`);
  say(`Work: ${JSON.stringify(work.tally)}`);

  const verdicts = {
    "every job is at its count": () => jobsAreAtTheirCounts(fleet, work),
    "every acknowledged write is present": () => work.verify(),
    "no process is stray": () => noProcessIsStray(fleet),
    "all servers hold the same state": () => serversAgree(fleet),
    "no agent failed, or logged an error, without cause": () => agentsAreSound(fleet, storm),
    ...(memory.canJudge && { "memory is flat": () => memory.verify() }),
  };
  let failures = 0;
  for (const [promise, check] of Object.entries(verdicts)) {
    try {
      await check();
      say(`ok      ${promise}`);
    } catch ({ message }) {
      failures++;
      say(`FAILED  ${promise}\n${message.replaceAll(/^/gm, " ".repeat(18))}`);
    }
  }
  say(memory.describe());
  return failures === 0;
}

function keepLogs() {
  const folder = mkdtempSync(join(tmpdir(), "drover-chaos-"));
  for (const { name, host } of fleet.members)
    try {
      cpSync(host.path("/var/log/drover.log"), join(folder, `${name}.log`));
    } catch {
      // It was never started.
    }
  say(`The agents' logs are in ${folder}`);
}
