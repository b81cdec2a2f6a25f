// One server and one client start real tasks.
import { setTimeout as sleep } from "node:timers/promises";
import { register } from "../jobs.js";
import { anonymousMib, median, startCpuMeter } from "../meters.js";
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

async function single(trial) {
  const { server } = await startBoth(trial);
  await awaitNode(trial, server);
  const [started, reported] = [[], []];
  for (let i = 0; i < trial.scaled(20); i++) {
    const job = stampingJob(trial, `single-${i}`);
    const beginMs = wallMs();
    await register(server, job);
    await reportedRunning(server, job.ID);
    reported.push(wallMs() - beginMs);
    started.push((await lastStart(trial, job.ID)) - beginMs);
  }
  await stopTasks(trial, server);
  return { p50_ms: median(started), reported_p50_ms: median(reported) };
}

async function burst(trial) {
  const { server, client } = await startBoth(trial);
  await awaitNode(trial, server);
  const count = trial.scaled(100);
  const job = stampingJob(trial, "burst", count);
  const cpuUsed = startCpuMeter([client.pid]);
  const beginMs = wallMs();
  await register(server, job);
  const all_running_ms = (await lastStart(trial, job.ID, count)) - beginMs;
  await reportedRunning(server, job.ID, count);
  const agent_cpu_s = cpuUsed();
  await sleep(2000);
  const client_anon_mb = anonymousMib(helpersOf(client));
  await stopTasks(trial, server);
  return { all_running_ms, agent_cpu_s, client_anon_mb };
}

export const starting = { single, burst };
