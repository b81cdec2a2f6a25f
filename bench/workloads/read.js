// Consistent reads, from the leader of three that hold 10,000 allocations.
import { ok } from "node:assert/strict";
import { jobsOf, place } from "../jobs.js";
import { median, startCpuMeter } from "../meters.js";
import { silentCluster } from "../nodes.js";
import { drive } from "../trial.js";

async function api(trial) {
  const leader = await silentCluster(trial);
  const jobs = jobsOf("bulk", trial.scaled(100), { count: 100 });
  await place(trial, leader, jobs, jobs.length * 100);
  const idOf = (i) => jobs[i % jobs.length].ID;

  /** Bodies are checked once the clock has stopped. */
  const measure = async ({ count, atOnce = 1, pathOf, isRight }) => {
    const bodies = [];
    const fetch = async (i) => (bodies[i] = (await leader.send("GET", pathOf(i))).bytes);
    await drive(Math.ceil(count / 10), atOnce, fetch);
    const cpuUsed = startCpuMeter([leader.pid]);
    const { latencies, elapsedMs } = await drive(count, atOnce, fetch);
    const cpu = cpuUsed();
    bodies.forEach((bytes, i) => ok(isRight(JSON.parse(bytes), i), `${pathOf(i)} is wrong.`));
    return { ms: median(latencies), perSecond: (1000 * count) / elapsedMs, cpu };
  };
  const list = await measure({
    count: 5,
    pathOf: () => "/v1/allocations",
    isRight: ({ length }) => length === jobs.length * 100,
  });
  const page = await measure({
    count: 20,
    pathOf: (i) => `/v1/allocations?per_page=100&filter=${encodeURIComponent(`JobID == "${idOf(i)}"`)}`,
    isRight: (rows, i) => rows.filter(({ JobID }) => JobID === idOf(i)).length === 100,
  });
  const job = await measure({
    count: 10_000,
    atOnce: 32,
    pathOf: (i) => `/v1/job/${idOf(i)}`,
    isRight: ({ Meta }, i) => Meta.team === idOf(i),
  });
  return { list_ms: list.ms, page_ms: page.ms, job_per_s: job.perSecond, job_cpu_s: job.cpu };
}

export const reading = { api };
