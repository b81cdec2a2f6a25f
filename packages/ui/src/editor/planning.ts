// From a job's text to its plan.
import type { BrowserDrover, JobPlan, JobSpec } from "@drover/sdk/browser";
import type { Named } from "../routing/paths.js";
import type { Source } from "./source.js";

export interface Planned extends Named {
  readonly job: JobSpec;
  readonly plan: JobPlan;
}

export interface Recount {
  readonly group: string;
  readonly from: number;
  readonly to: number;
}

/** `usual` is the namespace of a file that names none. */
export async function planSource(
  drover: BrowserDrover,
  { text: JobHCL, variables: Variables, flags: VariableFlags }: Source,
  usual: string,
): Promise<Planned> {
  const input = { namespace: usual, JobHCL, Variables, VariableFlags };
  // Only the first gives the places of mistakes, and only the second tells whether the file names a namespace.
  await drover.jobs.parse({ ...input, Canonicalize: true });
  const job = await drover.jobs.parse(input);
  return planJob(drover, { id: job.ID ?? "", namespace: job.Namespace || usual }, job);
}

/** Scaling leaves a job's text as it was, so running that again would undo it. */
export function recountsIn({ Diff }: JobPlan): Recount[] {
  return (Diff?.TaskGroups ?? []).flatMap(({ Name: group, Fields }) =>
    (Fields ?? [])
      .filter(({ Name, Type }) => Name === "Count" && Type === "Edited")
      .map(({ Old, New }) => ({ group, from: Number(Old), to: Number(New) })),
  );
}

export function planWithCurrentCounts(
  drover: BrowserDrover,
  { job, plan, ...name }: Planned,
): Promise<Planned> {
  const current = new Map(recountsIn(plan).map(({ group, from }) => [group, from]));
  const TaskGroups = (job.TaskGroups ?? []).map((group) => {
    const Count = current.get(group.Name ?? "");
    return Count === undefined ? group : { ...group, Count };
  });
  return planJob(drover, name, { ...job, TaskGroups });
}

async function planJob(drover: BrowserDrover, name: Named, job: JobSpec): Promise<Planned> {
  return { ...name, job, plan: await drover.jobs.plan({ ...name, Job: job, Diff: true }) };
}
