// Every table of the replicated state. Their names and rows are part of the snapshot format.
import type { UnixNanos } from "@drover/base";
import {
  type AclPolicy,
  type AclRole,
  type AclToken,
  type Allocation,
  asksForTurn,
  attachmentKey,
  type AuthMethod,
  type Autopilot,
  type BindingRule,
  BUILT_IN_NAMESPACE,
  BUILT_IN_NODE_POOLS,
  claimKey,
  type CsiPlugin,
  type CsiVolume,
  type DataKey,
  type Deployment,
  type DerivedToken,
  derivedTokenKey,
  type DynamicHostVolume,
  type Evaluation,
  type Indexed,
  isBuiltInNodePool,
  isSettled,
  isTerminal,
  type Job,
  jobKey,
  type JobRef,
  type JobSummary,
  jobVersionKey,
  type JobVersionRef,
  type JobWait,
  keyOfVolume,
  type Namespace,
  type Node,
  type NodePool,
  type OneTimeToken,
  type PluginInstance,
  type PluginRole,
  type Rebalance,
  REBALANCE_LEVEL,
  refTo,
  registrationKey,
  type RemoteTask,
  runsPlugins,
  type ScalingEvent,
  type ScalingPolicy,
  type SchedulerConfig,
  serviceKey,
  type ServiceRegistration,
  type ServiceVariant,
  type StoredVariable,
  type Submission,
  variableKey,
  variantKey,
  type VolumeClaim,
  volumeKey,
} from "@drover/model";
import type { Verdict } from "../entry.js";
import { type Change, type Journal, type ReadonlyTable, type Row, Table, type TableShape } from "./table.js";

/** A job that exists: which version is current, and how it is doing. */
export interface JobHead extends JobVersionRef, Row {
  readonly Status: Job["Status"];
  readonly ParentID: string;
  readonly Wait?: JobWait;
}

/** Whether it may yet be let start. */
export function isWaiting({ Wait }: JobHead): boolean {
  return Wait !== undefined && Wait.State !== "expired";
}

/** Files a job that waits under its parent, or under its namespace if it has none. */
export function lineKey({ Namespace, ParentID: JobID }: Pick<JobHead, "Namespace" | "ParentID">): string {
  return jobKey({ Namespace, JobID });
}

/** Files a child under its parent, by its status or its idempotency token. */
export function familyKey(parent: JobRef, trait: string): string {
  return `${jobKey(parent)}\0${trait}`;
}

/** How far a periodic job has come. */
export interface LaunchRecord extends JobRef, Row {
  /** Every scheduled time up to this Unix second has been launched or skipped. */
  readonly Through: number;
}

export interface StoredSubmission extends JobVersionRef, Row {
  readonly Submission: Submission;
}

export interface ScalingHistory extends JobRef, Row {
  readonly Group: string;
  /** The latest few, newest first. */
  readonly Events: readonly ScalingEvent[];
}

export function groupKey(ref: JobRef & { readonly Group: string }): string {
  return `${jobKey(ref)}\0${ref.Group}`;
}

/** Kept apart from the node, so that no view of a node can show it. */
export interface NodeSecret extends Indexed {
  readonly ID: string;
  readonly Hash: string;
}

/** What came of a write, kept until its deadline for whoever retries it. */
export interface RequestResult extends Row {
  readonly ID: string;
  readonly Deadline: UnixNanos;
  readonly Verdict: Verdict;
}

/** The key in a table that has at most one row. */
export const ONLY_ROW = "only";

const idOf = ({ ID }: { readonly ID: string }): string => ID;
const nameOf = ({ Name }: { readonly Name: string }): string => Name;

/** Of the allocations in a group that have a turn, or ask for one. */
export function rollKey(job: JobRef, group: string): string {
  return `${jobKey(job)}\0${group}`;
}

export function roleKey(pluginId: string, role: PluginRole): string {
  return `${pluginId}\0${role}`;
}

export function externalKey({ PluginID, ExternalID }: Pick<CsiVolume, "PluginID" | "ExternalID">): string {
  return `${PluginID}\0${ExternalID}`;
}

export function hostVolumeKey({ NodeID, Name }: Pick<DynamicHostVolume, "NodeID" | "Name">): string {
  return `${NodeID}\0${Name}`;
}

/** Sorts by deadline, so that the expired ones come first. */
export function requestKey({ ID, Deadline }: Pick<RequestResult, "ID" | "Deadline">): string {
  return `${String(Math.floor(Deadline / 1e6)).padStart(15, "0")}/${ID}`;
}

function shape<R extends Row, I extends string = never>(given: TableShape<R, I>): TableShape<R, I> {
  return given;
}

const shapes = {
  jobs: shape<JobHead, "child" | "line">({
    keyOf: jobKey,
    sorted: true,
    indexes: {
      child: ({ Namespace, ParentID: JobID, Status }) => JobID && familyKey({ Namespace, JobID }, Status),
      line: (head) => (isWaiting(head) ? lineKey(head) : ""),
    },
    inner: ["line"],
  }),
  /** Those of purged jobs too, while allocations refer to them. */
  jobVersions: shape<Job, "job" | "pool" | "token" | "type" | "trait" | "dependent">({
    keyOf: (job) => jobVersionKey(refTo(job)),
    indexes: {
      job: (job) => jobKey(refTo(job)),
      // It is for deleting a pool, so those that cannot be deleted are spared the upkeep.
      pool: ({ NodePool }) => (isBuiltInNodePool(NodePool) ? "" : NodePool),
      type: ({ Type }) => (Type === "system" ? Type : ""),
      trait: (job) => (runsPlugins(job) ? "plugin" : ""),
      token: ({ Namespace, ParentID: JobID, DispatchIdempotencyToken: token }) =>
        token && familyKey({ Namespace, JobID }, token),
      dependent: ({ Namespace, DependsOn }) => (DependsOn ? Namespace : ""),
    },
    inner: ["dependent"],
    bulky: true,
  }),
  submissions: shape<StoredSubmission>({ keyOf: jobVersionKey, bulky: true }),
  summaries: shape<JobSummary>({ keyOf: jobKey }),
  launches: shape<LaunchRecord>({ keyOf: jobKey, sorted: true }),
  scalingPolicies: shape<ScalingPolicy, "job">({
    keyOf: idOf,
    sorted: true,
    indexes: { job: ({ Target }) => jobKey({ Namespace: Target.Namespace, JobID: Target.Job }) },
    bulky: true,
  }),
  scalingHistories: shape<ScalingHistory, "job">({ keyOf: groupKey, indexes: { job: jobKey }, bulky: true }),
  evaluations: shape<Evaluation, "job" | "openForJob" | "blockedForJob" | "openStatus">({
    keyOf: idOf,
    sorted: true,
    dated: true,
    indexes: {
      job: jobKey,
      openForJob: (row) => (isSettled(row) ? "" : jobKey(row)),
      blockedForJob: (row) => (row.Status === "blocked" ? jobKey(row) : ""),
      openStatus: (row) => (isSettled(row) ? "" : row.Status),
    },
    inner: ["blockedForJob"],
  }),
  allocations: shape<Allocation, "job" | "node" | "evaluation" | "deployment" | "rolling">({
    keyOf: idOf,
    sorted: true,
    dated: true,
    alike: true,
    indexes: {
      job: jobKey,
      node: (row) => row.NodeID,
      evaluation: (row) => row.EvalID,
      deployment: (row) => row.DeploymentID,
      rolling: (row) =>
        row.Roll && (row.Turn || asksForTurn(row)) && !isTerminal(row) ? rollKey(row, row.TaskGroup) : "",
    },
  }),
  deployments: shape<Deployment, "job">({ keyOf: idOf, sorted: true, dated: true, indexes: { job: jobKey } }),
  remoteTasks: shape<RemoteTask, "allocation" | "job" | "status" | "orphanOn">({
    keyOf: idOf,
    sorted: true,
    indexes: {
      allocation: (row) => (row.Status === "orphaned" ? "" : row.AllocationID),
      job: jobKey,
      status: (row) => row.Status,
      orphanOn: (row) => (row.Status === "orphaned" ? row.NodeID : ""),
    },
  }),
  derivedTokens: shape<DerivedToken, "allocation" | "node">({
    keyOf: derivedTokenKey,
    sorted: true,
    indexes: { allocation: (row) => row.AllocationID, node: (row) => row.NodeID },
  }),
  services: shape<ServiceRegistration, "name" | "variant" | "allocation" | "job">({
    keyOf: registrationKey,
    sorted: true,
    indexes: { name: serviceKey, variant: variantKey, allocation: (row) => row.AllocID, job: jobKey },
  }),
  serviceVariants: shape<ServiceVariant>({ keyOf: variantKey, sorted: true }),
  csiPlugins: shape<CsiPlugin>({ keyOf: idOf, sorted: true }),
  pluginInstances: shape<PluginInstance, "node" | "plugin" | "healthy">({
    keyOf: ({ Info, Role, NodeID }) => `${roleKey(Info.PluginID, Role)}\0${NodeID}`,
    indexes: {
      node: (row) => row.NodeID,
      plugin: (row) => row.Info.PluginID,
      healthy: ({ Info, Role }) => (Info.Healthy ? roleKey(Info.PluginID, Role) : ""),
    },
  }),
  csiVolumes: shape<CsiVolume, "plugin" | "external" | "key">({
    keyOf: keyOfVolume,
    sorted: true,
    indexes: { plugin: (row) => row.PluginID, external: externalKey, key: (row) => row.Sealed?.KeyID ?? "" },
    bulky: true,
  }),
  volumeClaims: shape<VolumeClaim, "volume" | "attachment" | "allocation" | "node">({
    keyOf: claimKey,
    sorted: true,
    indexes: {
      volume: volumeKey,
      attachment: attachmentKey,
      allocation: (row) => row.AllocationID,
      node: (row) => row.NodeID,
    },
  }),
  hostVolumes: shape<DynamicHostVolume, "node" | "namespace" | "name">({
    keyOf: idOf,
    sorted: true,
    indexes: { node: (row) => row.NodeID, namespace: (row) => row.Namespace, name: hostVolumeKey },
    bulky: true,
  }),
  namespaces: shape<Namespace>({ keyOf: nameOf, sorted: true, builtIn: [BUILT_IN_NAMESPACE], bulky: true }),
  nodePools: shape<NodePool>({ keyOf: nameOf, sorted: true, builtIn: BUILT_IN_NODE_POOLS, bulky: true }),
  nodes: shape<Node, "pool">({ keyOf: idOf, sorted: true, indexes: { pool: (row) => row.NodePool } }),
  nodeSecrets: shape<NodeSecret>({ keyOf: idOf }),
  variables: shape<StoredVariable, "key" | "lock">({
    keyOf: variableKey,
    sorted: true,
    indexes: { key: (row) => row.Encrypted?.KeyID ?? "", lock: (row) => (row.Lock ? "held" : "") },
    bulky: true,
  }),
  dataKeys: shape<DataKey, "state">({
    keyOf: (row) => row.KeyID,
    sorted: true,
    indexes: { state: (row) => (row.RetireTime === null ? "active" : "") },
  }),
  aclPolicies: shape<AclPolicy, "job">({
    keyOf: nameOf,
    sorted: true,
    indexes: { job: ({ JobACL }) => (JobACL ? jobKey(JobACL) : "") },
    bulky: true,
  }),
  aclRoles: shape<AclRole, "name">({ keyOf: idOf, sorted: true, indexes: { name: nameOf }, bulky: true }),
  aclTokens: shape<AclToken, "secret" | "key">({
    keyOf: (row) => row.AccessorID,
    sorted: true,
    dated: true,
    indexes: { secret: (row) => row.SecretHash, key: (row) => row.Sealed.KeyID },
    bulky: true,
  }),
  oneTimeTokens: shape<OneTimeToken, "token">({
    keyOf: (row) => row.SecretHash,
    sorted: true,
    indexes: { token: (row) => row.AccessorID },
  }),
  /** Its row dates from the latest bootstrap. */
  aclBootstrap: shape<Row>({ keyOf: () => ONLY_ROW }),
  authMethods: shape<AuthMethod, "standing">({
    keyOf: nameOf,
    sorted: true,
    indexes: { standing: (row) => (row.Default ? "default" : "") },
    bulky: true,
  }),
  bindingRules: shape<BindingRule, "method">({
    keyOf: idOf,
    sorted: true,
    indexes: { method: (row) => row.AuthMethod },
    bulky: true,
  }),
  autopilot: shape<Autopilot & Indexed>({ keyOf: () => ONLY_ROW }),
  schedulerConfig: shape<SchedulerConfig & Indexed>({ keyOf: () => ONLY_ROW }),
  /** The latest. */
  rebalance: shape<Rebalance>({ keyOf: () => ONLY_ROW, since: REBALANCE_LEVEL }),
  requests: shape<RequestResult>({ keyOf: requestKey, sorted: true }),
};

type Shapes = typeof shapes;
type TableName = keyof Shapes;
const TABLE_NAMES = Object.keys(shapes) as TableName[];

export type WritableTables = {
  readonly [N in TableName]: Shapes[N] extends TableShape<infer R extends Row, infer I> ? Table<R, I> : never;
};
export type Tables = {
  readonly [N in TableName]: WritableTables[N] extends Table<infer R, infer I> ? ReadonlyTable<R, I> : never;
};
export type Changes = {
  readonly [N in TableName]: readonly Change<Parameters<Shapes[N]["keyOf"]>[0]>[];
};

export const NO_CHANGES = Object.fromEntries(TABLE_NAMES.map((name) => [name, []])) as unknown as Changes;

export function createTables(journal: Journal): WritableTables {
  const tables = Object.entries(shapes).map(([name, one]) => [
    name,
    new Table(name, one as TableShape<Row, string>, journal),
  ]);
  return Object.fromEntries(tables) as WritableTables;
}

/** For code that treats all tables alike. */
export function eachTable(tables: WritableTables): Table<Row, string>[] {
  return TABLE_NAMES.map((name) => tables[name] as unknown as Table<Row, string>);
}
