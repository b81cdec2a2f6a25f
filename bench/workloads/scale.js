// Three servers with their default settings, and nodes that heartbeat and report as clients do. Each holds 100 allocations.
import { equal, ok } from "node:assert/strict";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { census, jobsOf, register } from "../jobs.js";
import { peakMib, startCpuMeter } from "../meters.js";
import { addNodes } from "../nodes.js";
import { drive, pidsOf } from "../trial.js";

const [PER_NODE, PER_JOB] = [100, 1000];
const NODE = { cpuMhz: 100 * PER_NODE, memoryMiB: 16_384, racks: 20, isActive: true };
const PATIENTLY = { everyMs: 500, limitMs: 20 * 60_000 };

const secondsSince = (startMs) => (performance.now() - startMs) / 1000;
const raftOf = async (server) => (await server.get("/v1/agent/self")).stats.raft;

async function timed(work) {
  const startMs = performance.now();
  await work();
  return secondsSince(startMs);
}

/** Resolves once `isDone` holds of the census, which it tells now and then. */
function watchCensus(trial, server, isDone, hasGoneWrong = () => false) {
  let toldMs = performance.now();
  const probe = async () => {
    const counts = await census(server);
    if (secondsSince(toldMs) > 10) {
      trial.say(
        `${JSON.stringify(counts)}, ${pidsOf(trial.servers)
          .map((pid) => peakMib(pid).toFixed(0))
          .join(", ")} MiB`,
      );
      toldMs = performance.now();
    }
    return isDone(counts) || hasGoneWrong();
  };
  return trial.until("the allocations", probe, PATIENTLY);
}

async function fill(trial, allocations) {
  trial.startServers(3);
  const leader = await trial.leader();
  const { term } = await raftOf(leader);
  const jobs = jobsOf("large", trial.scaled(allocations / PER_JOB), { count: PER_JOB });
  const count = jobs.length * PER_JOB;
  const nodes = await addNodes(trial, "nodes", { ...NODE, count: count / PER_NODE });
  trial.say(`${count / PER_NODE} nodes have registered`);
  const cpuUsed = startCpuMeter(pidsOf(trial.servers));
  const seconds = await timed(async () => {
    await drive(jobs.length, 4, (i) => register(leader, jobs[i]));
    await watchCensus(
      trial,
      leader,
      ({ Running }) => Running === count,
      () => logsTell(trial, /stopped leading|missed its heartbeat/),
    );
  });
  const cpu = cpuUsed();
  equal((await raftOf(leader)).term, term, "There was an election.");
  requireNoNodeMissed(trial);
  return { leader, nodes, count, seconds, cpu };
}

const logsTell = ({ servers }, pattern) => servers.some(({ output }) => pattern.test(output));

function requireNoNodeMissed(trial) {
  ok(!logsTell(trial, /missed its heartbeat/), "A node was marked down.");
}

const filling = (allocations) => async (trial) => {
  const { leader, count, seconds, cpu } = await fill(trial, allocations);
  const isWhole = (server) => async () => (await census(server)).Running === count;
  const peaks = () => Math.max(...pidsOf(trial.servers).map(peakMib));
  trial.say(`all run after ${seconds.toFixed(0)} s, at ${((1e6 * cpu) / count).toFixed(0)} µs of CPU each`);

  const backup_s = await timed(() =>
    leader.send("GET", "/v1/operator/snapshot", undefined, PATIENTLY.limitMs),
  );
  let peak = peaks();
  trial.say(`a backup took ${backup_s.toFixed(1)} s`);

  await leader.kill();
  const follower = trial.servers.find((server) => server !== leader);
  const failover_s = await timed(() =>
    trial.until("a write", () => follower.send("PUT", "/v1/var/after", { Items: { a: "b" } })),
  );
  trial.say(`writes resumed ${failover_s.toFixed(1)} s after the leader was killed`);

  rmSync(leader.dataDir, { recursive: true });
  const catch_up_s = await timed(() => trial.until("it to catch up", isWhole(leader.start()), PATIENTLY));
  peak = Math.max(peak, peaks());
  ok(await isWhole(follower)(), "Allocations have gone.");
  requireNoNodeMissed(trial);
  return {
    allocs_per_s: count / seconds,
    cpu_us_per_alloc: (1e6 * cpu) / count,
    peak_mb: peak,
    backup_s,
    failover_s,
    catch_up_s,
  };
};

/** Every node that has work is lost at once, and as many empty ones take it over. */
async function loss(trial) {
  const { leader, nodes, count, seconds } = await fill(trial, 100_000);
  await addNodes(trial, "spares", { ...NODE, count: count / PER_NODE });
  await Promise.all(nodes.map((simulator) => simulator.kill()));
  await trial.until("a node to be marked down", () => leader.output.includes("missed its heartbeat"));

  const replaced = new AbortController();
  const latencies = [];
  const read = async () => {
    while (!replaced.signal.aborted) {
      latencies.push(1000 * (await timed(() => leader.get("/v1/job/large-0"))));
      await sleep(50);
    }
  };
  const replace = () =>
    watchCensus(trial, leader, ({ Running, Lost }) => Lost === count && Running === count).finally(() =>
      replaced.abort(),
    );
  const [replacing_s] = await Promise.all([timed(replace), read()]);
  return { placing_s: seconds, replacing_s, slowest_read_ms: Math.max(...latencies) };
}

export const scale = { tenth: filling(100_000), million: filling(1_000_000), loss };
