// Runs the scheduler as if a job had been registered, and keeps nothing.
import type { Rights } from "@drover/acl";
import type { JobPlan } from "@drover/api";
import { groupBy, mapValues, politely } from "@drover/base";
import { currentJob, nextVersion, requireAdmissible, type Tables } from "@drover/fsm";
import { type Allocation, diffJobs, isTerminal, nextLaunch, refTo } from "@drover/model";
import { type Schedule, schedule } from "@drover/scheduler";
import { readsJobOf } from "../lists/catalogs.js";
import { schedulerConfigOf } from "../scheduler-config/in-force.js";
import { allocationStub } from "../views/allocations.js";
import { admit } from "./job-writes.js";
import type { WriteHandlers } from "./writing.js";

export const dryRuns: WriteHandlers<"jobs.plan"> = {
  async "jobs.plan"(context, input) {
    const { raft, state, nodes, clock, random, signal } = context;
    const { spec, Warnings } = admit(context, input);
    await raft.readBarrier(signal);

    const { tables, index } = state;
    requireAdmissible(tables, spec);
    const now = clock.now();
    const current = currentJob(tables, refTo(spec));
    const job = nextVersion(current, spec, { index: index + 1, now });
    const config = schedulerConfigOf(context);
    const brief = {
      ...refTo(job),
      job,
      evaluationIds: [random.uuid()] as const,
      tables,
      index,
      nodes,
      config,
      now,
    };
    const made = await politely(clock, schedule(brief), signal);
    const { FailedTGAllocs } = made.outcome;
    const result = {
      Annotations: annotations(tables, context.principal.rights, made),
      Diff: input.body.Diff ? diffJobs(current ?? null, job, made.counts) : null,
      FailedTGAllocs: Object.keys(FailedTGAllocs).length > 0 ? FailedTGAllocs : null,
      JobModifyIndex: current?.JobModifyIndex ?? 0,
      NextPeriodicLaunch: nextLaunch(job, now) ?? null,
      Warnings,
    };
    return { index, result };
  },
};

function annotations(tables: Tables, rights: Rights, { parts, counts }: Schedule): JobPlan["Annotations"] {
  const evictedFor = new Map<Allocation, string>();
  for (const { TaskGroup, Allocations } of parts.flatMap(({ Placements }) => Placements)) {
    const victims = Allocations.flatMap(({ Preempts }) => Preempts).flatMap(
      (id) => tables.allocations.get(id) ?? [],
    );
    for (const victim of victims)
      if (!isTerminal(victim) && !evictedFor.has(victim)) evictedFor.set(victim, TaskGroup);
  }
  const byGroup = groupBy(evictedFor.values(), (group) => group);
  const shown = [...evictedFor.keys()].filter((one) => readsJobOf(rights, one));
  return {
    DesiredTGUpdates: mapValues(counts, (one, group) => ({
      ...one,
      Preemptions: byGroup.get(group)?.length ?? 0,
    })),
    PreemptedAllocs: shown.length > 0 ? shown.map((one) => allocationStub(tables, one)) : null,
  };
}
