import { quote, type UnixNanos } from "@drover/base";
import {
  about,
  block,
  bool,
  type Infer,
  int,
  many,
  number,
  obsolete,
  one,
  oneOf,
  parser,
  type Problem,
  readButRefused,
  string,
  stringMap,
  strings,
  type Written,
} from "../schema/index.js";
import { Affinity, Constraint } from "./constraint.js";
import { Dependency, MOST_DEPENDENCIES } from "./dependency.js";
import { ONLY_IN_ENTERPRISE, Multiregion } from "./enterprise.js";
import { suitsEveryNode } from "./every-node.js";
import { MOST_ALLOCATIONS_PER_JOB, TaskGroup } from "./group.js";
import { JOB_TYPES, runsToCompletion } from "./job-type.js";
import { Parameterized } from "./parameterized.js";
import { Periodic } from "./periodic.js";
import { Migrate, Reschedule, Update } from "./policies.js";
import { Spread } from "./spread.js";
import { JobUi } from "./ui.js";
import { vaultOfTasks } from "./vault.js";
import { secretsOfTasks } from "./secret.js";

export const DEFAULT_NAMESPACE = "default";
const MOST_GROUPS = 1000;

/** A name for one version of a job, which keeps that version from being pruned. */
const VersionTag = block("version_tag", {
  Name: string(),
  Description: string(),
  TaggedTime: number<UnixNanos>(),
});
export type VersionTag = Infer<typeof VersionTag>;

export const Job = block("job", {
  ID: string().label().diffAs(false),
  Name: string().default((context) => (context.enclosing("job")["ID"] as string | undefined) ?? ""),
  Namespace: string().default(DEFAULT_NAMESPACE),
  Region: string().default("global"),
  Type: oneOf(...JOB_TYPES).default("service"),
  Priority: int({ min: 1, max: 100 }).default(50),
  Datacenters: strings().default(["*"]).zeroMeansUnset(),
  NodePool: string().default("default"),
  AllAtOnce: bool().default(false),
  Meta: stringMap(),
  UI: one(JobUi),
  Constraints: many(Constraint).diffAs("Constraint"),
  Affinities: many(Affinity).diffAs("Affinity"),
  Spreads: many(Spread).diffAs("Spread"),
  Update: one(Update).onlyInherited(),
  Reschedule: one(Reschedule).onlyInherited(),
  Migrate: one(Migrate).onlyInherited(),
  TaskGroups: many(TaskGroup, { most: MOST_GROUPS }).required().diffAs(false),
  Stop: bool().default(false).hcl(false),
  Periodic: one(Periodic),
  ParameterizedJob: one(Parameterized),
  DependsOn: many(Dependency, { most: MOST_DEPENDENCIES }).since(3),
  ConsulNamespace: string().hcl(false),
  Vault: vaultOfTasks,
  Secrets: secretsOfTasks,
  /** For the `vault` blocks that name none. */
  VaultNamespace: string().hcl(false),
  /** The submitter's. Servers take them out of the job before anything else, so neither is ever stored. */
  ConsulToken: string().onlyInherited(),
  VaultToken: string().onlyInherited(),
  /** In base64. Only a dispatch can set it. */
  Payload: string().optional().hcl(false).diffAs(false),
  /**
   * The native catalogue stands in for Consul, for its services and its templates. Servers set it, whatever is
   * submitted. Unlike the rest of their fields, a change to it makes a new version.
   */
  ServesConsulNatively: bool().optional().hcl(false),

  Status: oneOf("pending", "running", "dead").serverOwned(),
  StatusDescription: string().serverOwned(),
  ParentID: string().serverOwned(),
  Dispatched: bool().serverOwned().spelledAs(false),
  DispatchIdempotencyToken: string().serverOwned(),
  /** Whether a deployment of this version has succeeded. */
  Stable: bool().serverOwned(),
  Version: int().serverOwned(),
  VersionTag: one(VersionTag).serverOwned(),
  /** How many versions in a row, up to this one, were made by scaling. Batch work that they follow stays done. */
  Scalings: int().serverOwned(),
  SubmitTime: number<UnixNanos>().serverOwned(),
  CreateIndex: int().serverOwned(),
  ModifyIndex: int().serverOwned(),
  /** When a user last changed it; `ModifyIndex` also moves with its status. */
  JobModifyIndex: int().serverOwned(),

  Multiregion: readButRefused(one(Multiregion)).because(`${ONLY_IN_ENTERPRISE} Run the job in each region.`),
  NomadTokenID: obsolete(false),
}).check(
  function* hasUsableNames({ ID, Name, Datacenters }) {
    if (/[ \0]/.test(ID)) yield "A job's ID cannot have spaces or null characters.";
    if (Name.includes("\0")) yield "A job's name cannot have null characters.";
    if (Datacenters.includes("")) yield "A datacenter's name cannot be empty.";
  },
  function* suitsItsType({ Type, TaskGroups }) {
    for (const [i, group] of TaskGroups.entries()) {
      const disallowed = (key: string): Problem => ({
        path: ["TaskGroups", i, key],
        message: `Job type ${quote(Type)} does not allow ${key.toLowerCase()} block.`,
      });
      if (group.Update && runsToCompletion(Type)) yield disallowed("Update");
      if (group.Migrate && Type !== "service") yield disallowed("Migrate");
    }
  },
  function* hasChildrenThatEnd(job) {
    if (runsToCompletion(job.Type)) return;
    const rule = 'can only be used with "batch" or "sysbatch" scheduler.';
    if (job.Periodic) yield about("Periodic", `Periodic ${rule}`);
    if (job.ParameterizedJob) yield about("ParameterizedJob", `Parameterized job ${rule}`);
  },
  function* canStart({ ID, DependsOn, Periodic: periodic, ParameterizedJob }) {
    const own = DependsOn?.findIndex(({ Job: other }) => other === ID) ?? -1;
    if (own >= 0) yield { path: ["DependsOn", own], message: `Job ${quote(ID)} cannot depend on itself.` };
    if (periodic && ParameterizedJob?.MaxConcurrent)
      yield about(
        "ParameterizedJob",
        "max_concurrent cannot be used with periodic: its dispatches never end.",
      );
  },
  suitsEveryNode,
  function* promotesOneWay({ TaskGroups }) {
    const manual = TaskGroups.findIndex(({ Update: rules }) => rules?.Canary && !rules.AutoPromote);
    if (manual < 0 || !TaskGroups.some((group) => group.Update?.AutoPromote)) return;
    const message = "auto_promote must be true for all groups with canaries to enable automatic promotion.";
    yield { path: ["TaskGroups", manual, "Update"], message, isWarning: true };
  },
  ({ TaskGroups }) => countsPastLimit(TaskGroups),
);
export type Job = Infer<typeof Job>;
export type WrittenJob = Written<typeof Job>;

export const parseJob = parser(Job);

export function* countsPastLimit(groups: readonly TaskGroup[]): Iterable<string> {
  const total = groups.reduce((sum, group) => sum + group.Count, 0);
  if (total > MOST_ALLOCATIONS_PER_JOB)
    yield `The groups' counts add up to ${total}; the limit is ${MOST_ALLOCATIONS_PER_JOB}.`;
}

export function groupOf(job: Job, name: string): TaskGroup | undefined {
  return job.TaskGroups.find((group) => group.Name === name);
}

/** The text that a job version was made from. */
export const Submission = block("submission", {
  Source: string(),
  Format: string(),
  VariableFlags: stringMap(),
  Variables: string(),
  // Nomad's CLI sends these back when it starts a stopped job.
  Namespace: string().serverOwned(),
  JobID: string().serverOwned(),
  Version: int().serverOwned(),
  JobModifyIndex: int().serverOwned(),
});
export type Submission = Infer<typeof Submission>;
