// What a `service` block, and the checks in it, take from the blocks around them.
import type { Dictionary } from "@drover/base";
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
  const name = written.replaceAll(
    /\$\{(JOB|TASKGROUP|TASK|BASE)\}/g,
    (_, key: keyof typeof parts) => parts[key],
  );
  return context.enclosing("service")["Connect"] ? settledEarly(name, JOB, context) : name;
}

/** Servers name tasks, ports, tokens and config entries after a Connect service, so it cannot wait for the node. */
function settledEarly(name: string, jobName: string, context: Context): string {
  const known = new Map([
    ["NOMAD_JOB_NAME", jobName],
    ["NOMAD_JOB_ID", textIn(context, "job", "ID")],
    ["NOMAD_NAMESPACE", textIn(context, "job", "Namespace")],
    ["NOMAD_GROUP_NAME", textIn(context, "group", "Name")],
  ]);
  for (const holder of ["job", "group"])
    for (const [key, value] of Object.entries(
      (context.enclosing(holder)["Meta"] ?? {}) as Dictionary<string>,
    ))
      known.set(`NOMAD_META_${key.toUpperCase()}`, value).set(`NOMAD_META_${key}`, value);
  return name.replaceAll(/\$\{([^}]+)\}/g, (reference, key: string) => known.get(key) || reference);
}

export function serviceTaskIn(context: Context): string {
  return (
    textIn(context, "service", "TaskName") ||
    (context.isWithin("task") ? textIn(context, "task", "Name") : "")
  );
}
