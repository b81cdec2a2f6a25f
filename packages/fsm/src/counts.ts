// A job with other counts or resources than it was written with.
import { DroverError } from "@drover/base";
import { countsPastLimit, groupOf, type Job, type TaskGroup } from "@drover/model";

export function withCounts(job: Job, countOf: (group: TaskGroup) => number): Job {
  const TaskGroups = job.TaskGroups.map((group) => ({ ...group, Count: countOf(group) }));
  const [excess] = countsPastLimit(TaskGroups);
  if (excess) throw new DroverError("invalid", excess);
  return { ...job, TaskGroups };
}

/** Each group keeps the count that it has in `current`, as far as its new bounds allow. */
export function withCountsOf(current: Job, spec: Job): Job {
  return withCounts(spec, ({ Name, Count, Scaling }) => {
    const kept = groupOf(current, Name)?.Count ?? Count;
    return Scaling ? Math.min(Math.max(kept, Scaling.Min), Scaling.Max) : kept;
  });
}

/** Each task that `current` has keeps its resources. */
export function withResourcesOf(current: Job, spec: Job): Job {
  const TaskGroups = spec.TaskGroups.map((group) => {
    const before = groupOf(current, group.Name)?.Tasks ?? [];
    const Tasks = group.Tasks.map((task) => ({
      ...task,
      Resources: (before.find(({ Name }) => Name === task.Name) ?? task).Resources,
    }));
    return { ...group, Tasks };
  });
  return { ...spec, TaskGroups };
}
