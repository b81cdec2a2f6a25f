// What changes between two versions of a job, and what each change does to running tasks.
import { lookUp } from "@drover/base";
import type { DesiredUpdates } from "../cluster/plan.js";
import {
  diff,
  diffType,
  type FieldDiff,
  forcesReplacement,
  isChanged,
  isEqual,
  type ObjectDiff,
  pairUp,
} from "../schema/index.js";
import { consulNamespaceOf } from "./consul.js";
import { Connect, isConnected } from "./connect/connect.js";
import { TaskGroup } from "./group.js";
import { groupOf, Job } from "./job.js";
import { Task } from "./task.js";

export interface TaskDiff extends ObjectDiff {
  readonly Annotations: readonly string[];
}

export interface TaskGroupDiff extends ObjectDiff {
  readonly Tasks: readonly TaskDiff[];
  /** How many allocations each kind of action touches, such as `{ create: 2 }`. */
  readonly Updates: Readonly<Record<string, number>>;
}

export interface JobDiff extends Omit<ObjectDiff, "Name"> {
  readonly ID: string;
  readonly TaskGroups: readonly TaskGroupDiff[];
}

const ACTION_NAMES = {
  Ignore: "ignore",
  Place: "create",
  Migrate: "migrate",
  Stop: "destroy",
  Canary: "canary",
  InPlaceUpdate: "in-place update",
  DestructiveUpdate: "create/destroy update",
} as const;

/** Whether a group's running tasks must be replaced to go from one version to the other. */
export function replacesTasks(before: Job, after: Job, groupName: string): boolean {
  const [was, is] = [groupOf(before, groupName), groupOf(after, groupName)];
  if (!was || !is || forcesReplacement(TaskGroup, was, is) || reconnects(was, is)) return true;
  if (consulNamespaceOf(before, was) !== consulNamespaceOf(after, is)) return true;
  return pairUp(was.Tasks, is.Tasks, nameOf).some(
    ([, a, b]) => !a || !b || forcesReplacement(Task, withMeta(before, was, a), withMeta(after, is, b)),
  );
}

/** A proxy and the tasks beside it learn of ports, upstreams and tokens when they start. */
function reconnects(before: TaskGroup, after: TaskGroup): boolean {
  return pairUp(before.Services.filter(isConnected), after.Services.filter(isConnected), nameOf).some(
    ([, a, b]) =>
      !a ||
      !b ||
      a.PortLabel !== b.PortLabel ||
      !a.Identity !== !b.Identity ||
      forcesReplacement(Connect, a.Connect, b.Connect),
  );
}

/** A task's meta, over its group's, over its job's. */
export function combinedMeta(job: Job, group: TaskGroup, task: Task): Task["Meta"] {
  return { ...job.Meta, ...group.Meta, ...task.Meta };
}

export function diffJobs(
  before: Job | null,
  after: Job,
  updates: Readonly<Record<string, DesiredUpdates>> = {},
): JobDiff {
  const { Fields, Objects } = changesOnly(diff(Job, "", before, after));
  const TaskGroups = pairUp(before?.TaskGroups ?? [], after.TaskGroups, nameOf).map(([name, was, is]) =>
    diffGroups(name, was, is, lookUp(updates, name)),
  );
  const Type = diffType(before, after, Fields.length + Objects.length > 0 || TaskGroups.some(isChanged));
  return { Type, ID: after.ID, Fields, Objects, TaskGroups };
}

function diffGroups(
  name: string,
  before: TaskGroup | null,
  after: TaskGroup | null,
  updates: DesiredUpdates | undefined,
): TaskGroupDiff {
  const own = changesOnly(diff(TaskGroup, name, before, after));
  const Tasks = pairUp(before?.Tasks ?? [], after?.Tasks ?? [], nameOf).map(([task, was, is]) =>
    diffTasks(task, was, is),
  );
  const counts = Object.entries(ACTION_NAMES).map(
    ([key, action]) => [action, updates?.[key as keyof DesiredUpdates] ?? 0] as const,
  );
  return {
    ...own,
    Type: diffType(before, after, isChanged(own) || Tasks.some(isChanged)),
    Fields: own.Fields.map(annotateCount),
    Tasks,
    Updates: Object.fromEntries(counts.filter(([, count]) => count > 0)),
  };
}

function diffTasks(name: string, before: Task | null, after: Task | null): TaskDiff {
  const own = changesOnly(diff(Task, name, before, after));
  return { ...own, Annotations: isEqual(before, after) ? [] : [`forces ${actionOn(before, after)}`] };
}

function actionOn(before: Task | null, after: Task | null): string {
  if (!before || !after) return before ? ACTION_NAMES.Stop : ACTION_NAMES.Place;
  return forcesReplacement(Task, before, after) ? ACTION_NAMES.DestructiveUpdate : ACTION_NAMES.InPlaceUpdate;
}

function annotateCount(field: FieldDiff): FieldDiff {
  const growth = field.Name === "Count" ? Number(field.New) - Number(field.Old) : 0;
  return growth === 0
    ? field
    : { ...field, Annotations: [`forces ${growth > 0 ? ACTION_NAMES.Place : ACTION_NAMES.Stop}`] };
}

function changesOnly(object: ObjectDiff): ObjectDiff {
  return { ...object, Fields: object.Fields.filter(isChanged) };
}

function withMeta(job: Job, group: TaskGroup, task: Task): Task {
  return { ...task, Meta: combinedMeta(job, group, task) };
}

function nameOf({ Name }: { readonly Name: string }): string {
  return Name;
}
