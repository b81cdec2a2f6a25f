// The jobs of the workloads, and how to tell that they have been dealt with.
import { deepEqual, ok } from "node:assert/strict";
import { groupBy } from "@drover/base";
import { total } from "./meters.js";
import { USUAL_NODE } from "./nodes.js";
import { drive } from "./trial.js";

const RESOURCES = { CPU: 100, MemoryMB: 128 };

export function jobOf(
  ID,
  { count = 1, type = "service", script = "exec sleep 3600", resources = RESOURCES, group } = {},
) {
  const Config = { command: "/bin/sh", args: ["-c", script] };
  const task = { Name: "main", Driver: "raw_exec", Config, Env: { JOB: ID }, Resources: resources };
  return {
    ID,
    Type: type,
    Meta: { team: ID },
    TaskGroups: [{ Name: "app", Count: count, Tasks: [task], ...group }],
  };
}

export const jobsOf = (stem, length, options) =>
  Array.from({ length }, (_, i) => jobOf(`${stem}-${i}`, options));

export const register = (server, Job, timeoutMs) => server.send("PUT", "/v1/jobs", { Job }, timeoutMs);

/** Resolves as soon as no evaluation is pending. It blocks on one at a time, and so neither polls nor lags. */
export async function evaluated(server) {
  for (;;) {
    const [pending] = await server.get("/v1/evaluations?status=pending&per_page=1");
    if (!pending) return;
    await server.get(`/v1/evaluation/${pending.ID}?index=${pending.ModifyIndex}&wait=5s`);
  }
}

/** How many allocations of all jobs are in each state, as `Starting`, `Running` and so on. */
export async function census(server) {
  const groups = (await server.get("/v1/jobs")).flatMap(({ JobSummary }) =>
    Object.values(JobSummary.Summary),
  );
  const states = ["Queued", "Starting", "Running", "Lost"];
  return Object.fromEntries(states.map((state) => [state, total(groups.map((group) => group[state]))]));
}

/** Gives the seconds from the first submission until `count` allocations were committed. */
export async function place(trial, server, jobs, count) {
  const startMs = performance.now();
  await drive(jobs.length, 16, (i) => register(server, jobs[i]));
  // Nomad puts off an evaluation that has lost too many races.
  const settled = async () => {
    await evaluated(server);
    const seconds = (performance.now() - startMs) / 1000;
    return (await census(server)).Starting >= count && seconds;
  };
  return trial.until("every allocation", settled, { everyMs: 250 });
}

/** Gives the allocations, once it has found `each` for every job, and none too many on any node. */
export async function verifiedAllocations(server, jobs, each) {
  const all = await server.get("/v1/allocations?task_states=false");
  const sizesBy = (keyOf) => [...groupBy(all, keyOf).values()].map(({ length }) => length);
  deepEqual(
    sizesBy(({ JobID }) => JobID),
    jobs.map(() => each),
    "Some job has too few or too many allocations.",
  );
  ok(
    sizesBy(({ JobType, NodeID, Name }) => (JobType === "system" ? NodeID : Name)).every(
      (size) => size === 1,
    ),
    "A place is taken twice.",
  );
  ok(
    sizesBy(({ NodeID }) => NodeID).every((size) => size * RESOURCES.CPU <= USUAL_NODE.cpuMhz),
    "A node is overfull.",
  );
  return all;
}
