// Which names a service can come to have. Its node fills the name in, and is believed only about what the job
// leaves open: otherwise any node could have any service's token signed.
import { hasInOrder, lookUp, mapValues } from "@drover/base";
import { type Allocation, allocationIndex, type Job, type Task, type TaskGroup } from "@drover/model";

/** Stands for any text. No name has a control character. */
const OPEN = "\0";
/** Longer than any name, so that values which build on each other stay small. */
const LONGEST_VALUE = 512;
const OF_THE_NODE = /^((attr|meta|node)\.|NOMAD_(?!META_))/;

export interface ServicePlace {
  readonly region: string;
  readonly allocation: Pick<Allocation, "ID" | "Name">;
  readonly job: Job;
  readonly group: TaskGroup;
  readonly task: Task | undefined;
}

export function couldBeNamed(written: string, name: string, place: ServicePlace): boolean {
  if (!written.includes("${")) return name === written;
  return /^\P{Cc}{1,255}$/u.test(name) && hasInOrder(name, patternOf(written, place).split(OPEN));
}

/** It follows the order in which a client builds a task's variables. */
function patternOf(written: string, place: ServicePlace): string {
  const { job, group, task } = place;
  const known = new Map(Object.entries(fixedVariables(place)));
  // A task also inherits variables from its agent.
  const valueOf = (name: string): string | undefined =>
    known.get(name) ?? (task || OF_THE_NODE.test(name) ? OPEN : undefined);
  const give = (name: string, value: string): unknown =>
    known.set(name, value).set(name.replaceAll(/[^\w.]/g, "_"), value);

  // Such a template can set any variable.
  if (task?.Templates.some(({ Envvars }) => Envvars)) return filled(written, () => OPEN);
  const meta = Object.entries(
    mapValues({ ...job.Meta, ...group.Meta, ...task?.Meta }, (text) => filled(text, valueOf)),
  );
  for (const [key, value] of meta) give(`NOMAD_META_${key.toUpperCase()}`, value);
  for (const [key, value] of meta) give(`NOMAD_META_${key}`, value);
  const own = mapValues(task?.Env ?? {}, (text) => filled(text, valueOf));
  const env = Object.entries(task?.Env ?? {}).map(
    ([key, text]) =>
      [key, filled(text, (name) => (name === key ? undefined : lookUp(own, name)) ?? valueOf(name))] as const,
  );
  for (const [key, value] of env) give(key, value);
  return filled(written, valueOf);
}

function fixedVariables({ region, allocation, job, group, task }: ServicePlace): Record<string, string> {
  return {
    NOMAD_ALLOC_ID: allocation.ID,
    NOMAD_SHORT_ALLOC_ID: allocation.ID.slice(0, 8),
    NOMAD_ALLOC_NAME: allocation.Name,
    NOMAD_ALLOC_INDEX: String(allocationIndex(allocation.Name)),
    NOMAD_GROUP_NAME: group.Name,
    NOMAD_JOB_ID: job.ID,
    NOMAD_JOB_NAME: job.Name,
    NOMAD_JOB_PARENT_ID: job.ParentID || "${NOMAD_JOB_PARENT_ID}",
    NOMAD_NAMESPACE: job.Namespace,
    NOMAD_REGION: region,
    NOMAD_TASK_NAME: task?.Name ?? "${NOMAD_TASK_NAME}",
  };
}

function filled(text: string, valueOf: (name: string) => string | undefined): string {
  return text
    .slice(0, 8 * LONGEST_VALUE)
    .replaceAll(/\$\{([\w.-]+)\}/g, (whole, name: string) => valueOf(name) ?? whole)
    .slice(0, LONGEST_VALUE);
}
