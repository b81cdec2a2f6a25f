// What a system or sysbatch job cannot ask for, since it has no choice of nodes. Tools know Nomad's words for these.
import { quote } from "@drover/base";
import type { Problem } from "../schema/index.js";
import type { TaskGroup } from "./group.js";
import { type JobType, runsOnEveryNode } from "./job-type.js";

/** Each is planned for every node, in a step that cannot pause. */
const MOST_GROUPS = 50;

interface Level {
  readonly Affinities: readonly unknown[];
  readonly Spreads?: unknown;
}

interface Outline extends Level {
  readonly Type: JobType;
  readonly TaskGroups: readonly TaskGroup[];
}

export function* suitsEveryNode(job: Outline): Iterable<Problem> {
  const { Type, TaskGroups } = job;
  if (!runsOnEveryNode(Type)) return;
  if (TaskGroups.length > MOST_GROUPS)
    yield {
      path: [],
      message: `There are ${TaskGroups.length} groups; the limit for a ${Type} job is ${MOST_GROUPS}.`,
    };
  yield* preferencesIn(job, [], Type);
  for (const [i, group] of TaskGroups.entries()) {
    const path = ["TaskGroups", i];
    if (group.Count > 1) {
      const message = `Job task group ${quote(group.Name)} has count ${group.Count}. Count cannot exceed 1 with ${Type} scheduler.`;
      yield { path: [...path, "Count"], message };
    }
    if (group.ReschedulePolicy) {
      const message = "System or sysbatch jobs should not have a reschedule policy.";
      yield { path: [...path, "ReschedulePolicy"], message };
    }
    for (const { Name, PerAlloc } of Object.values(group.Volumes)) {
      const message = "volume cannot be per_alloc for system or sysbatch jobs";
      if (PerAlloc) yield { path: [...path, "Volumes", Name], message };
    }
    yield* preferencesIn(group, path, Type);
    for (const [j, task] of group.Tasks.entries()) yield* preferencesIn(task, [...path, "Tasks", j], Type);
  }
}

/** Nomad takes these in a sysbatch job, where they do nothing. */
function* preferencesIn(level: Level, path: Problem["path"], type: JobType): Iterable<Problem> {
  for (const [key, block] of [
    ["Affinities", "an affinity"],
    ["Spreads", "a spread"],
  ] as const) {
    const given = level[key];
    if (!Array.isArray(given) || given.length === 0) continue;
    yield type === "system"
      ? { path: [...path, key, 0], message: `System jobs may not have ${block} block.` }
      : {
          path: [...path, key, 0],
          message: `In a sysbatch job, ${block} block has no effect.`,
          isWarning: true,
        };
  }
}
