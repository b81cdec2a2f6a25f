// What must hold in a life, beside Raft's promises, the agreement of replicas, and what workloads check.
import { groupBy } from "@drover/base";
import { currentJob, isOfSystemJob, type Tables, versionOf } from "@drover/fsm";
import {
  type Allocation,
  isActive,
  isClientTerminal,
  isTerminal,
  peakOf,
  runsOnEveryNode,
} from "@drover/model";
import type { Invariants } from "../replicas.js";
import { isRemote } from "./remote.js";
import type { Scene } from "./scene.js";
import { SPARES_SYSTEM_JOBS } from "./workloads/drains.js";
import { JOB_IDS, TASKS_PER_NODE } from "./workloads/jobs.js";

export const AFTER_EVERY_ENTRY: Invariants<Tables> = {
  "no node is overcommitted": ({ nodes, allocations }) =>
    [...nodes.scan()].flatMap(({ ID, Name, NodeResources: { Memory } }) => {
      const givenMiB = live(allocations.by("node", ID)).reduce(
        (sum, one) => sum + peakOf(one.AllocatedResources).memoryMiB,
        0,
      );
      return givenMiB > Memory.MemoryMB ? [`${Name} has given ${givenMiB} MiB of ${Memory.MemoryMB}`] : [];
    }),

  "a drain is complete only when its node's tasks are over": (tables) =>
    [...tables.nodes.scan()]
      .filter(
        ({ LastDrain, SchedulingEligibility }) =>
          LastDrain?.Status === "complete" && SchedulingEligibility === "ineligible",
      )
      .flatMap(({ ID, LastDrain }) => {
        const isSpared = (one: Allocation): boolean =>
          LastDrain?.Meta["message"] === SPARES_SYSTEM_JOBS && isOfSystemJob(tables, one);
        return tables.allocations.by("node", ID).filter((one) => !isClientTerminal(one) && !isSpared(one));
      })
      .map(({ ID, ClientStatus }) => `${ID} is ${ClientStatus}`),

  "every variable has its key": ({ variables, dataKeys }) =>
    [...variables.scan()]
      .filter(({ Encrypted }) => Encrypted && !dataKeys.get(Encrypted.KeyID))
      .map(({ Path }) => `that of ${Path} is gone`),
};

export const AFTER_EVERY_TASK_START: Invariants<Scene> = {
  "no machine runs more than fits": ({ clients }) =>
    clients.flatMap(({ name, driver }) => {
      const { length } = driver.running.filter(({ spec }) =>
        JOB_IDS.includes(spec.env["NOMAD_JOB_ID"] ?? ""),
      );
      return length > TASKS_PER_NODE ? [`${name} runs ${length} services`] : [];
    }),

  "a group's phases do not overlap": ({ tasks }) =>
    [...groupBy(tasks, ({ spec }) => spec.allocationId)].flatMap(([id, runs]) => {
      const names = runs.map(({ spec }) => spec.taskName);
      const overlaps = names.includes("clean")
        ? names.length > 1
        : names.includes("init") && names.includes("main");
      return overlaps ? [`${id} runs ${names.join(" and ")}`] : [];
    }),
};

/** These may take it that there is a leader. */
export const ONCE_SETTLED: Invariants<Scene> = {
  "every request is answered": ({ users }) => users.unanswered.map((what) => `not ${what}`),

  "the servers are the voters": ({ servers, leader }) => {
    const members = leader.raft.status.members.map(({ name, voter }) => (voter ? name : `(${name})`));
    const names = servers.map(({ name }) => name);
    return areSame(members, names) ? [] : [`the members are ${members.join(", ")}`];
  },

  "every client is one ready node": ({ clients, tables }) => {
    const nodes = [...tables.nodes.scan()].map(
      (node) => `${node.Name} ${node.Status} ${node.SchedulingEligibility}`,
    );
    const wanted = clients.map(({ name }) => `${name} ready eligible`);
    return areSame(nodes, wanted) ? [] : [`the nodes are ${nodes.join(", ")}`];
  },

  "no evaluation waits": ({ tables }) =>
    tables.evaluations.by("openStatus", "pending").map(({ ID, JobID }) => `${ID} of job ${JobID} is pending`),

  "no deployment goes on": ({ tables }) =>
    [...tables.deployments.scan()]
      .filter(isActive)
      .map(({ ID, JobID, Status }) => `${ID} of ${JobID} is ${Status}`),

  /** Batch work has all ended by then. */
  "every job is at its count": (scene) =>
    [...scene.tables.jobs.scan()].flatMap((head) => {
      const job = currentJob(scene.tables, head);
      if (job && !job.Stop && runsOnEveryNode(job.Type)) return [];
      const wanted = job?.Stop || job?.Type === "batch" ? 0 : (job?.TaskGroups[0]?.Count ?? 0);
      const { length } = live(scene.allocations(head.JobID));
      return length === wanted ? [] : [`${head.JobID} has ${length} allocations of ${wanted}`];
    }),

  "no index is shared": (scene) =>
    [...scene.tables.jobs.scan()].flatMap((head) => {
      if (runsOnEveryNode(versionOf(scene.tables, head).Type)) return [];
      const names = live(scene.allocations(head.JobID)).map(({ Name }) => Name);
      return new Set(names).size < names.length ? [`${names.join(", ")} live`] : [];
    }),

  "no allocation is unknown": ({ tables }) =>
    [...tables.allocations.scan()]
      .filter(({ ClientStatus }) => ClientStatus === "unknown")
      .map(({ ID }) => `${ID} is`),

  "only jobs that exist have live allocations": ({ tables }) =>
    live([...tables.allocations.scan()])
      .filter((allocation) => !currentJob(tables, allocation))
      .map(({ ID, JobID }) => `${ID} of ${JobID} lives`),

  "clients run just their live allocations": ({ clients, tables }) =>
    clients.flatMap(({ name, nodeId, driver }) => {
      const running = driver.running.map(({ spec }) => spec.allocationId);
      const wanted = live(tables.allocations.by("node", nodeId))
        .filter((one) => !isRemote(tables, one))
        .map(({ ID }) => ID);
      return areSame(running, wanted) ? [] : [`${name} runs [${running.join()}] for [${wanted.join()}]`];
    }),
};

function live(allocations: readonly Allocation[]): Allocation[] {
  return allocations.filter((allocation) => !isTerminal(allocation));
}

function areSame(some: readonly string[], others: readonly string[]): boolean {
  return some.toSorted().join() === others.toSorted().join();
}
