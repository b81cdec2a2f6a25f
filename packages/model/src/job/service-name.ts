// What a `service` block, and the checks in it, take from the blocks around them.
import type { Context } from "../schema/index.js";

function textIn(context: Context, blockName: string, key: string): string {
  return (context.enclosing(blockName)[key] as string | null | undefined) ?? "";
}

/** With `${JOB}` and its kin filled in. Other references are for the node. */
export function serviceNameIn(context: Context): string {
  const JOB = textIn(context, "job", "Name") || textIn(context, "job", "ID");
  const TASKGROUP = textIn(context, "group", "Name");
  const TASK = context.isWithin("task") ? textIn(context, "task", "Name") : "group";
  const parts = { JOB, TASKGROUP, TASK, BASE: `${JOB}-${TASKGROUP}-${TASK}` };
  const written = textIn(context, "service", "Name");
  if (written === "") return context.isWithin("task") ? parts.BASE : `${JOB}-${TASKGROUP}`;
  return written.replaceAll(/\$\{(JOB|TASKGROUP|TASK|BASE)\}/g, (_, name: keyof typeof parts) => parts[name]);
}

export function serviceTaskIn(context: Context): string {
  return (
    textIn(context, "service", "TaskName") ||
    (context.isWithin("task") ? textIn(context, "task", "Name") : "")
  );
}
