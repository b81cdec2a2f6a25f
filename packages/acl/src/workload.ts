// What a task may do by its identity alone.
import type { UnixNanos } from "@drover/base";
import type { JobAcl, Rules } from "@drover/model";

/** `JobID` is the parent's, for the child of a periodic or parameterized job. */
export interface Workload extends JobAcl {
  readonly AllocationID: string;
  readonly ExpiresAt: UnixNanos | null;
}

export function isAttachedTo({ Namespace, JobID, Group, Task }: JobAcl, workload: Workload): boolean {
  if (Namespace !== workload.Namespace) return false;
  return (
    ["", workload.JobID].includes(JobID) &&
    ["", workload.Group].includes(Group) &&
    ["", workload.Task].includes(Task)
  );
}

/** It may read the variables of all jobs, of its job, of its group and of itself. */
export function birthrightOf({ Namespace, JobID, Group, Task }: Workload): Rules {
  const names = ["nomad/jobs", JobID, Group, Task].filter((name) => name !== "");
  const Paths = names
    .map((_, i) => names.slice(0, i + 1).join("/"))
    // In a name it is no wildcard, and no variable's path has one.
    .filter((path) => !path.includes("*"))
    .map((PathSpec) => ({ PathSpec, Capabilities: ["read", "list"] as const }));
  return {
    Namespaces: [{ Name: Namespace, Policy: "", Capabilities: null, Variables: { Paths } }],
    NodePools: null,
    HostVolumes: null,
    Agent: null,
    Node: null,
    Operator: null,
    Plugin: null,
    Quota: null,
  };
}
