// From nothing to a first task, and from a crash back to serving.
import { deepEqual } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { jobsOf, place, register, verifiedAllocations } from "../jobs.js";
import { anonymousMib, median } from "../meters.js";
import { silentCluster } from "../nodes.js";
import {
  awaitNode,
  helpersOf,
  lastStart,
  reportedRunning,
  stampingJob,
  startBoth,
  stopTasks,
  wallMs,
} from "../tasks.js";
import { drive } from "../trial.js";

async function cold(trial) {
  const beginMs = wallMs();
  const { server, client } = await startBoth(trial);
  await awaitNode(trial, server);
  await register(server, stampingJob(trial, "first"));
  const first_task_ms = (await lastStart(trial, "first")) - beginMs;
  await reportedRunning(server, "first");
  await stopTasks(trial, server);
  await sleep(3000);
  return { first_task_ms, idle_anon_mb: anonymousMib([server.pid, ...helpersOf(client)]) };
}

async function restart(trial) {
  const server = await silentCluster(trial, 1);
  const jobs = jobsOf("bulk", trial.scaled(100), { count: 100 });
  await place(trial, server, jobs, jobs.length * 100);
  const before = await verifiedAllocations(server, jobs, 100);
  const newest = before.reduce((a, b) => (b.CreateIndex > a.CreateIndex ? b : a));
  await server.kill();
  const beginMs = performance.now();
  server.start();
  await trial.until("the newest allocation", () => server.get(`/v1/allocation/${newest.ID}`));
  const serving_ms = performance.now() - beginMs;
  const placesOf = (all) => new Set(all.map(({ ID, NodeID }) => ID + NodeID));
  deepEqual(
    placesOf(await verifiedAllocations(server, jobs, 100)),
    placesOf(before),
    "Allocations have moved.",
  );
  return { serving_ms };
}

/** A whole command, from its start to its exit. */
async function cli(trial) {
  trial.startServers(1);
  const server = await trial.leader();
  await register(server, jobsOf("one", 1, { count: 0 })[0]);
  const [program, ...args] = trial.program.command;
  const env = { NOMAD_ADDR: `http://${server.address}:4646`, CHECKPOINT_DISABLE: "1" };
  const time = async (...words) =>
    median(
      (await drive(11, 1, () => execFileSync(program, [...args, ...words], { env, stdio: "ignore" })))
        .latencies,
    );
  return { version_ms: await time("version"), job_status_ms: await time("job", "status") };
}

export const boot = { cold, restart, cli };
