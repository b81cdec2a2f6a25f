// Three servers place allocations on 1,000 silent nodes.
import { ok } from "node:assert/strict";
import { groupBy } from "@drover/base";
import { jobOf, jobsOf, place, verifiedAllocations } from "../jobs.js";
import { anonymousMib, startCpuMeter } from "../meters.js";
import { silentCluster, USUAL_NODE } from "../nodes.js";
import { pidsOf } from "../trial.js";

const RACK = "${meta.rack}";

/** `plan` gives the `jobs`, how many allocations `each` has, and perhaps more to `verify`. */
const placing = (plan) => async (trial) => {
  const leader = await silentCluster(trial);
  const { jobs, each, verify } = plan(trial);
  const cpuUsed = startCpuMeter(pidsOf(trial.servers));
  const seconds = await place(trial, leader, jobs, jobs.length * each);
  const figures = {
    allocs_per_s: (jobs.length * each) / seconds,
    cpu_s: cpuUsed(),
    leader_anon_mb: anonymousMib([leader.pid]),
  };
  const allocations = await verifiedAllocations(leader, jobs, each);
  verify?.(allocations);
  return figures;
};

function verifyRacks(allocations) {
  const racks = groupBy(allocations, ({ NodeName }) => NodeName.split("-")[1] % USUAL_NODE.racks);
  const sizes = Array.from({ length: USUAL_NODE.racks }, (_, rack) => racks.get(rack)?.length ?? 0);
  ok(
    Math.min(...sizes) >= Math.floor((0.8 * allocations.length) / sizes.length),
    `The spread is uneven: ${sizes.join()}`,
  );
  ok(sizes[0] === Math.max(...sizes), "The affinity was ignored.");
}

export const placement = {
  bulk: placing((trial) => ({ jobs: jobsOf("bulk", trial.scaled(100), { count: 100 }), each: 100 })),
  small: placing((trial) => ({ jobs: jobsOf("small", trial.scaled(2000)), each: 1 })),
  spread: placing((trial) => {
    const group = {
      Spreads: [{ Attribute: RACK, Weight: 50 }],
      Affinities: [{ LTarget: RACK, Operand: "=", RTarget: "r0", Weight: 50 }],
    };
    const each = trial.scaled(500);
    return { jobs: [jobOf("spread", { count: each, group })], each, verify: verifyRacks };
  }),
  system: placing((trial) => ({ jobs: [jobOf("system", { type: "system" })], each: trial.scaled(1000) })),
};
