// Jobs with a count of 0, to the leader of three. The clock stops once all have been evaluated.
import { equal } from "node:assert/strict";
import { evaluated, jobsOf, register } from "../jobs.js";
import { median, percentile, startCpuMeter } from "../meters.js";
import { drive, pidsOf } from "../trial.js";

const registering = (count, writers) => async (trial) => {
  trial.startServers(3);
  const leader = await trial.leader();
  const submit = async (jobs) => {
    const startMs = performance.now();
    const { latencies } = await drive(jobs.length, writers, (i) => register(leader, jobs[i]));
    await evaluated(leader);
    return { latencies, seconds: (performance.now() - startMs) / 1000 };
  };
  const [warmUp, jobs] = [count / 10, count].map((length, i) =>
    jobsOf(`round${i}`, trial.scaled(length), { count: 0 }),
  );
  await submit(warmUp);
  const cpuUsed = startCpuMeter(pidsOf(trial.servers));
  const { latencies, seconds } = await submit(jobs);
  const cpu = cpuUsed();

  const all = warmUp.length + jobs.length;
  const done = new Set((await leader.get("/v1/evaluations?status=complete")).map(({ JobID }) => JobID));
  equal(done.size, all, "Some job has no complete evaluation.");
  for (const server of trial.servers)
    await trial.until(
      "every job on every server",
      async () => (await server.get("/v1/jobs?stale")).length === all,
    );
  return {
    jobs_per_s: jobs.length / seconds,
    p50_ms: median(latencies),
    p99_ms: percentile(latencies, 0.99),
    cpu_s: cpu,
  };
};

export const registration = { c1: registering(500, 1), c64: registering(2000, 64) };
