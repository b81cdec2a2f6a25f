// How containers are named and found again. Nomad's name and labels are kept, for the tools that read them.
import type { Dictionary } from "@drover/base";
import type { RunSpec } from "../../driver.js";
import type { Site } from "../site.js";

export const LABELS = {
  owner: "drover.owner",
  run: "drover.run",
  /** "task", or "network" for the container that holds a task's place in its group's network. */
  role: "drover.role",
  /** Set if the job chose its cores itself. */
  pinned: "drover.pinned",
  /** What its config says of its address, as JSON or empty. Every task has it, so that no image can. */
  address: "drover.address",
} as const;

const NOMAD = "com.hashicorp.nomad";

/** A character that Docker does not take is spelt in hex, so that two tasks never share a name. */
export function containerName({ taskName, allocationId }: RunSpec): string {
  const spelt = taskName.replaceAll(/^[^a-z\d]|[^\w.-]/giu, (odd) => `x${Buffer.from(odd).toString("hex")}_`);
  return `${spelt}-${allocationId}`;
}

export function ownLabels({ owner }: Site, { runId }: RunSpec, role: "task" | "network"): Dictionary<string> {
  return { [LABELS.owner]: owner, [LABELS.run]: runId, [LABELS.role]: role };
}

export function nomadLabels(
  { settings }: Site,
  { origin, allocationId, taskName }: RunSpec,
): Dictionary<string> {
  const extras = Object.entries({
    job_name: origin.jobName,
    job_id: origin.jobId,
    parent_job_id: origin.parentJobId,
    task_group_name: origin.groupName,
    task_name: taskName,
    namespace: origin.namespace,
    node_name: origin.nodeName,
    node_id: origin.nodeId,
  }).filter(([name, value]) => value !== "" && settings.extra_labels.some((glob) => matches(glob, name)));
  return Object.fromEntries(
    [["alloc_id", allocationId] as const, ...extras].map(([name, value]) => [`${NOMAD}.${name}`, value]),
  );
}

function matches(glob: string, name: string): boolean {
  return /^[\w*]+$/.test(glob) && new RegExp(`^${glob.replaceAll(/\*+/g, ".*")}$`).test(name);
}
