// Three servers with their default settings, and nodes that heartbeat and report as clients do. Each holds 100 allocations.
import { equal, match, ok } from "node:assert/strict";
import { execFile } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { census, jobOf, jobsOf, register } from "../jobs.js";
import { peakMib, startCpuMeter } from "../meters.js";
import { addNodes } from "../nodes.js";
import { drive, pidsOf } from "../trial.js";

const [PER_NODE, PER_JOB] = [100, 1000];
/** With room to spare for one small task. */
const NODE = { cpuMhz: 100 * PER_NODE + 50, memoryMiB: 16_384, racks: 20, isActive: true };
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
  const areHealthy = async () =>
    (await leader.get("/v1/deployments")).every(({ Status }) => Status === "successful");
  await trial.until("them to be healthy", areHealthy, PATIENTLY);
  const cpu = cpuUsed();
  await requireCalm(trial, leader, term);
  return { leader, term, nodes, count, seconds, cpu };
}

const logsTell = ({ servers }, pattern) => servers.some(({ output }) => pattern.test(output));

async function requireCalm(trial, server, term) {
  equal((await raftOf(server)).term, term, "There was an election.");
  ok(!logsTell(trial, /missed its heartbeat/), "A node was marked down.");
}

/** Gives the seconds that saving took. */
async function backUp(trial, server, allocations) {
  const file = join(trial.folder, "backup");
  const seconds = await timed(async () =>
    writeFileSync(
      file,
      (await server.send("GET", "/v1/operator/snapshot", undefined, PATIENTLY.limitMs)).bytes,
    ),
  );
  const [program, ...args] = trial.program.command;
  const { stdout } = await promisify(execFile)(program, [...args, "operator", "snapshot", "inspect", file]);
  match(stdout, new RegExp(`^allocations +${allocations}\\b`, "im"), "The backup lacks allocations.");
  return seconds;
}

/** A node that never came back would not be missed for minutes, so each is given something to run. */
async function callRoll(trial, server, allocations) {
  await register(server, jobOf("roll-call", { type: "system", resources: { CPU: 10, MemoryMB: 10 } }));
  await watchCensus(trial, server, ({ Running }) => Running === allocations + allocations / PER_NODE);
}

const filling = (allocations) => async (trial) => {
  const { leader, term, count, seconds, cpu } = await fill(trial, allocations);
  const peaks = () => Math.max(...pidsOf(trial.servers).map(peakMib));
  trial.say(`all run after ${seconds.toFixed(0)} s, at ${((1e6 * cpu) / count).toFixed(0)} µs of CPU each`);

  const backup_s = await backUp(trial, leader, count);
  await requireCalm(trial, leader, term);
  let peak = peaks();
  trial.say(`a backup took ${backup_s.toFixed(1)} s`);

  await leader.kill();
  const follower = trial.servers.find((server) => server !== leader);
  const failover_s = await timed(() =>
    trial.until("a write", () => follower.send("PUT", "/v1/var/after", { Items: { a: "b" } })),
  );
  trial.say(`writes resumed ${failover_s.toFixed(1)} s after the leader was killed`);
  const { term: nextTerm } = await raftOf(follower);
  const roll_call_s = await timed(() => callRoll(trial, follower, count));
  trial.say(`every node ran a new task ${roll_call_s.toFixed(1)} s later`);

  rmSync(leader.dataDir, { recursive: true });
  const isWhole = async () => (await census(leader)).Running === count + count / PER_NODE;
  leader.start();
  const catch_up_s = await timed(() => trial.until("it to catch up", isWhole, PATIENTLY));
  peak = Math.max(peak, peaks());
  await requireCalm(trial, follower, nextTerm);
  return {
    allocs_per_s: count / seconds,
    cpu_us_per_alloc: (1e6 * cpu) / count,
    peak_mb: peak,
    backup_s,
    failover_s,
    roll_call_s,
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
