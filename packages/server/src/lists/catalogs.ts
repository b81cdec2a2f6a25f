// Everything that can be listed. A filter sees the whole record, as in Nomad, and also what only the list shows.
import type { Rights } from "@drover/acl";
import { ALL_NAMESPACES } from "@drover/api";
import { type JobHead, type ReadonlyTable, type Row, type Tables, versionOf } from "@drover/fsm";
import {
  type Allocation,
  type CsiPlugin,
  type CsiVolume,
  type Deployment,
  type DynamicHostVolume,
  type Evaluation,
  jobKey,
  type Namespace,
  type Node,
  type NodePool,
  type RemoteTask,
  type ScalingPolicy,
  type ServiceRegistration,
  type StoredVariable,
} from "@drover/model";
import { pluginStub, volumeStub } from "../storage/views.js";
import { variableStub } from "../variables/views.js";
import { allocationStub, allocationView } from "../views/allocations.js";
import { jobStub, jobView } from "../views/jobs.js";
import { nodeStub } from "../views/nodes.js";
import { withPolicyIds } from "../views/scaling.js";
import { namespaceView, nodePoolView } from "../views/tenancy.js";
import type { Catalog, Finder } from "./listing.js";
import { byAge, byId, byNamespaceThenName, namespacesIn } from "./orders.js";

const idOf = ({ ID }: { readonly ID: string }): string => ID;
const namespaceOf = (row: { readonly Namespace: string }): string => row.Namespace;
export const readsJobOf = (rights: Rights, row: { readonly Namespace: string }): boolean =>
  rights.inNamespace(row.Namespace, "read-job");
const itself = <R>(row: R): R => row;
const alone = <R>(row: R | undefined): R[] => (row ? [row] : []);

/** What the scheduler makes for jobs is all listed alike. */
function ofJobs<R extends Row & { readonly ID: string; readonly Namespace: string }>(
  table: (tables: Tables) => ReadonlyTable<R, "job">,
): Catalog<R> & { readonly finders: Record<"ID" | "JobID", Finder<R>> } {
  const JobID: Finder<R> = (tables, id, namespace) =>
    namespacesIn(table(tables), namespace).flatMap((one) =>
      table(tables).by("job", jobKey({ Namespace: one, JobID: id })),
    );
  const ID: Finder<R> = (tables, id) => alone(table(tables).get(id));
  return { table, order: byAge, shows: readsJobOf, nameOf: idOf, namespaceOf, finders: { ID, JobID } };
}

const jobs: Catalog<JobHead> = {
  table: (tables) => tables.jobs,
  order: byNamespaceThenName,
  shows: (rights, { Namespace }) => rights.inNamespace(Namespace, "list-jobs"),
  nameOf: ({ JobID }) => JobID,
  namespaceOf,
  views: (tables) => [
    (head, field) => {
      const job = jobView(versionOf(tables, head), head);
      return field === "TaskGroups" ? withPolicyIds(tables, job) : job;
    },
    (head) => jobStub(tables, head, true),
  ],
  finders: {
    ID: (tables, JobID, Namespace) =>
      Namespace === ALL_NAMESPACES ? undefined : alone(tables.jobs.get(jobKey({ Namespace, JobID }))),
  },
};

const anyEvaluation = ofJobs((tables) => tables.evaluations);
const evaluations: Catalog<Evaluation> = {
  ...anyEvaluation,
  views: () => [itself, () => ({ WaitUntil: "" })],
  finders: {
    ...anyEvaluation.finders,
    Status: (tables, status) =>
      status === "pending" || status === "blocked" ? tables.evaluations.by("openStatus", status) : undefined,
  },
};

/** The row has these too, but the API shows more in them. */
const FILLED_IN = new Set(["Metrics", "AllocatedResources"]);

const anyAllocation = ofJobs((tables) => tables.allocations);
const allocations: Catalog<Allocation> = {
  ...anyAllocation,
  views: (tables) => [
    (one, field) => (FILLED_IN.has(field) ? allocationView(tables, one) : one),
    (one) => ({ Job: jobView(versionOf(tables, one), tables.jobs.get(jobKey(one))) }),
    (one) => allocationStub(tables, one),
    (one) => allocationView(tables, one),
  ],
  finders: {
    ID: anyAllocation.finders.ID,
    NodeID: (tables, id) => tables.allocations.by("node", id),
    EvalID: (tables, id) => tables.allocations.by("evaluation", id),
    DeploymentID: (tables, id) => tables.allocations.by("deployment", id),
    JobID: anyAllocation.finders.JobID,
  },
};

const deployments: Catalog<Deployment> = ofJobs((tables) => tables.deployments);

const remoteTasks: Catalog<RemoteTask> = {
  table: (tables) => tables.remoteTasks,
  order: byId,
  shows: readsJobOf,
  nameOf: idOf,
  namespaceOf,
  finders: { Status: (tables, status) => tables.remoteTasks.by("status", status) },
};

const services: Catalog<ServiceRegistration> = {
  table: (tables) => tables.services,
  order: byNamespaceThenName,
  shows: readsJobOf,
  nameOf: idOf,
  namespaceOf,
};

const scalingPolicies: Catalog<ScalingPolicy> = {
  table: (tables) => tables.scalingPolicies,
  order: byId,
  shows: (rights, { Target }) => rights.inNamespace(Target.Namespace, "list-scaling-policies"),
  nameOf: idOf,
  namespaceOf: ({ Target }) => Target.Namespace,
  finders: {
    "Target.Job": (tables, JobID, Namespace) =>
      Namespace === ALL_NAMESPACES
        ? undefined
        : tables.scalingPolicies.by("job", jobKey({ Namespace, JobID })),
  },
};

const nodes: Catalog<Node> = {
  table: (tables) => tables.nodes,
  order: byId,
  shows: (rights) => rights.over("Node", "read"),
  nameOf: idOf,
  views: () => [itself, (node) => nodeStub(node, { resources: false, os: false })],
  finders: {
    ID: (tables, id) => alone(tables.nodes.get(id)),
    NodePool: (tables, name) => tables.nodes.by("pool", name),
  },
};

const variables: Catalog<StoredVariable> = {
  table: (tables) => tables.variables,
  order: byNamespaceThenName,
  shows: (rights, { Namespace, Path }) => rights.onVariable(Namespace, Path, "list"),
  nameOf: ({ Path }) => Path,
  namespaceOf,
  // Never the row, in which a filter could spell out a lock's ID. Nomad's filters say `VariableMetadata.Path`.
  views: () => [(one) => variableStub(one), (one) => ({ VariableMetadata: variableStub(one), Lock: null })],
};

const csiPlugins: Catalog<CsiPlugin> = {
  table: (tables) => tables.csiPlugins,
  order: byId,
  shows: (rights) => rights.over("Plugin", "list"),
  nameOf: idOf,
  views: (tables) => [(plugin) => pluginStub(tables, plugin)],
};

const csiVolumes: Catalog<CsiVolume> = {
  table: (tables) => tables.csiVolumes,
  order: byNamespaceThenName,
  shows: (rights, { Namespace }) => rights.inNamespace(Namespace, "csi-list-volume"),
  nameOf: idOf,
  namespaceOf,
  // Never the row, which has the sealed secrets, nor more than the list shows.
  views: (tables) => [(volume) => volumeStub(tables, volume)],
  finders: { PluginID: (tables, id) => tables.csiVolumes.by("plugin", id) },
};

const hostVolumes: Catalog<DynamicHostVolume> = {
  table: (tables) => tables.hostVolumes,
  order: byId,
  shows: (rights, { Namespace }) => rights.inNamespace(Namespace, "host-volume-read"),
  nameOf: idOf,
  namespaceOf,
  finders: { NodeID: (tables, id) => tables.hostVolumes.by("node", id) },
};

const byName = { order: byId, nameOf: ({ Name }: { readonly Name: string }): string => Name };
const namespaces: Catalog<Namespace> = {
  ...byName,
  table: (tables) => tables.namespaces,
  shows: (rights, { Name }) => rights.seesNamespace(Name),
  views: () => [namespaceView],
};
const nodePools: Catalog<NodePool> = {
  ...byName,
  table: (tables) => tables.nodePools,
  shows: (rights, { Name }) => rights.onPool(Name, "read"),
  views: () => [nodePoolView],
};

export const catalogs = {
  jobs,
  evaluations,
  allocations,
  deployments,
  remoteTasks,
  services,
  scalingPolicies,
  nodes,
  variables,
  csiPlugins,
  csiVolumes,
  hostVolumes,
  namespaces,
  nodePools,
};
