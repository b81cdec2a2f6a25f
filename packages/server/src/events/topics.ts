// From changed rows to events. As in Nomad, an event's type mostly says what kind of write made it.
import type { ClusterEvent, EventPayloads, EventTopic, EventType } from "@drover/api";
import type { Change, CommandType, Tables } from "@drover/fsm";
import { type CsiVolume, jobVersionKey, type VolumeClaim, volumeKey } from "@drover/model";
import { authMethodView, bindingRuleView, policyView, tokenStub } from "../acl/views.js";
import { NO_ALLOCATIONS, pluginStub, volumeView } from "../storage/views.js";
import { allocationDetails } from "../views/allocations.js";
import { jobView } from "../views/jobs.js";
import { nodePoolView } from "../views/tenancy.js";
import type { Batch } from "./buffer.js";

/** What a subscription goes by. */
export type Heading = Pick<ClusterEvent, "Topic" | "Key" | "Namespace" | "FilterKeys">;

/** For any other command, each topic has a type of its own. */
const TYPE_OF_WRITE: Partial<Record<CommandType, EventType>> = {
  "job.register": "JobRegistered",
  "job.stop": "JobDeregistered",
  "evaluation.fail": "EvaluationUpdated",
  "plan.apply": "PlanResult",
  "allocation.report": "AllocationUpdated",
  "allocation.reportAll": "AllocationUpdated",
  "allocation.stop": "AllocationUpdateDesiredStatus",
  "drain.evict": "AllocationUpdateDesiredStatus",
  "deployment.promote": "DeploymentPromotion",
  "deployment.judge": "DeploymentAllocHealth",
  "deployment.advance": "DeploymentStatusUpdate",
  "deployment.pause": "DeploymentStatusUpdate",
  "deployment.resume": "DeploymentStatusUpdate",
  "deployment.fail": "DeploymentStatusUpdate",
};

const TYPE_OF_NODE_WRITE: Partial<Record<CommandType, EventType>> = {
  "node.register": "NodeRegistration",
  "node.setEligibility": "NodeDrain",
  "drain.start": "NodeDrain",
  "drain.cancel": "NodeDrain",
  "drain.complete": "NodeDrain",
};

interface Topic<T extends EventTopic, Row, C extends Change<Row>> {
  readonly changes: (batch: Batch, tables: Tables) => readonly C[];
  readonly heading: (row: Row) => Omit<Heading, "Topic">;
  /** Of a row that is still there. */
  readonly type: (command: CommandType, change: C) => EventType;
  /** Without it, a row is collected in silence. */
  readonly typeOfDeletion?: EventType;
  readonly payload: (row: Row, change: C, tables: Tables) => EventPayloads[T];
}

type Source = (batch: Batch, isWanted: (heading: Heading) => boolean, tables: Tables) => ClusterEvent[];

function topic<T extends EventTopic, C extends Change<object>>(
  Topic: T,
  { changes, heading, type, typeOfDeletion, payload }: Topic<T, NonNullable<C["after"]>, C>,
): Source {
  return (batch, isWanted, tables) => {
    // An entry can change a row several times. Only the outcome is news.
    const events = new Map<string, ClusterEvent>();
    for (const change of changes(batch, tables)) {
      const row = (change.after ?? change.before) as NonNullable<C["after"]>;
      const about = { Topic, ...heading(row) };
      const Type = change.after ? type(batch.command, change) : typeOfDeletion;
      if (!Type || !isWanted(about)) continue;
      const event = { Type, Index: batch.index, Payload: payload(row, change, tables), ...about };
      events.set(`${about.Namespace}\0${about.Key}`, event as ClusterEvent);
    }
    return [...events.values()];
  };
}

function ofCluster(Key: string, FilterKeys: readonly string[] | null = null): Omit<Heading, "Topic"> {
  return { Key, Namespace: "", FilterKeys };
}

const OF_VOLUMES: Pick<Topic<"CSIVolume", CsiVolume, Change<CsiVolume>>, "heading" | "payload"> = {
  heading: ({ ID, Namespace, Name, PluginID }) => ({ Key: ID, Namespace, FilterKeys: [Name, PluginID] }),
  payload: (volume, _change, tables) => ({ Volume: volumeView(tables, volume, NO_ALLOCATIONS) }),
};

const sources: readonly Source[] = [
  topic("Job", {
    changes: ({ jobs }) => jobs,
    heading: ({ JobID, Namespace }) => ({ Key: JobID, Namespace, FilterKeys: null }),
    type: (command) => TYPE_OF_WRITE[command] ?? "JobRegistered",
    typeOfDeletion: "JobDeregistered",
    payload: (_head, { version, after }) => ({
      Job: jobView(version, after),
      ...(!after && { Deleted: true }),
    }),
  }),
  topic("Evaluation", {
    changes: ({ evaluations }) => evaluations,
    heading: ({ ID, Namespace, JobID, DeploymentID }) => ({
      Key: ID,
      Namespace,
      FilterKeys: [JobID, DeploymentID],
    }),
    // Here a plan also ends its evaluation, which in Nomad is a write of its own.
    type: (command, { before }) =>
      (before || command === "plan.apply" ? undefined : TYPE_OF_WRITE[command]) ?? "EvaluationUpdated",
    payload: (Evaluation) => ({ Evaluation }),
  }),
  topic("Deployment", {
    changes: ({ deployments }) => deployments,
    heading: ({ ID, Namespace, JobID }) => ({ Key: ID, Namespace, FilterKeys: [JobID] }),
    type: (command) => TYPE_OF_WRITE[command] ?? "DeploymentStatusUpdate",
    payload: (Deployment) => ({ Deployment }),
  }),
  topic("Allocation", {
    changes: ({ allocations }) => allocations,
    heading: ({ ID, Namespace, JobID, DeploymentID }) => ({
      Key: ID,
      Namespace,
      FilterKeys: [JobID, DeploymentID],
    }),
    type: (command) => TYPE_OF_WRITE[command] ?? "AllocationUpdateDesiredStatus",
    payload: (allocation, _change, tables) => ({
      Allocation: allocationDetails(allocation, tables.jobVersions.peek(jobVersionKey(allocation))),
    }),
  }),
  topic("Service", {
    changes: ({ services }) => services,
    heading: ({ ID, Namespace, JobID, ServiceName }) => ({
      Key: ID,
      Namespace,
      FilterKeys: [JobID, ServiceName],
    }),
    type: () => "ServiceRegistration",
    typeOfDeletion: "ServiceDeregistration",
    payload: (Service) => ({ Service }),
  }),
  topic("Node", {
    changes: ({ nodes }) => nodes,
    heading: ({ ID }) => ofCluster(ID),
    type: (command) => TYPE_OF_NODE_WRITE[command] ?? "NodeStreamEvent",
    typeOfDeletion: "NodeDeregistration",
    payload: (Node) => ({ Node }),
  }),
  topic("NodePool", {
    changes: ({ nodePools }) => nodePools,
    heading: ({ Name }) => ofCluster(Name),
    type: () => "NodePoolUpserted",
    typeOfDeletion: "NodePoolDeleted",
    payload: (pool) => ({ NodePool: nodePoolView(pool) }),
  }),
  topic("CSIPlugin", {
    changes: ({ storage }) => storage?.csiPlugins ?? [],
    heading: ({ ID }) => ofCluster(ID),
    type: () => "CSIPluginUpserted",
    typeOfDeletion: "CSIPluginDeleted",
    payload: (plugin, _change, tables) => ({ Plugin: pluginStub(tables, plugin) }),
  }),
  topic("CSIVolume", {
    // Those that leave its index as it was are the servers' own notes.
    changes: ({ storage }) =>
      storage?.csiVolumes.filter(({ before, after }) => before?.ModifyIndex !== after?.ModifyIndex) ?? [],
    ...OF_VOLUMES,
    type: () => "CSIVolumeRegistered",
    typeOfDeletion: "CSIVolumeDeregistered",
  }),
  topic("CSIVolume", {
    changes: ({ storage }, tables) =>
      (storage?.volumeClaims ?? []).flatMap(({ before, after }) => {
        const volume = tables.csiVolumes.peek(volumeKey((after ?? before) as VolumeClaim));
        return volume ? { before: volume, after: volume } : [];
      }),
    ...OF_VOLUMES,
    type: () => "CSIVolumeClaim",
  }),
  topic("HostVolume", {
    changes: ({ storage }) => storage?.hostVolumes ?? [],
    heading: ({ ID, Namespace, Name, PluginID }) => ({ Key: ID, Namespace, FilterKeys: [Name, PluginID] }),
    type: () => "HostVolumeRegistered",
    typeOfDeletion: "HostVolumeDeleted",
    payload: (Volume) => ({ Volume }),
  }),
  topic("ACLToken", {
    changes: ({ acl }) => acl?.aclTokens ?? [],
    heading: ({ AccessorID }) => ofCluster(AccessorID),
    type: () => "ACLTokenUpserted",
    typeOfDeletion: "ACLTokenDeleted",
    payload: (token, _change, tables) => ({ ACLToken: { SecretID: "", ...tokenStub(tables, token) } }),
  }),
  topic("ACLPolicy", {
    changes: ({ acl }) => acl?.aclPolicies ?? [],
    heading: ({ Name }) => ofCluster(Name),
    type: () => "ACLPolicyUpserted",
    typeOfDeletion: "ACLPolicyDeleted",
    payload: (policy) => ({ ACLPolicy: policyView(policy) }),
  }),
  topic("ACLRole", {
    changes: ({ acl }) => acl?.aclRoles ?? [],
    heading: ({ ID, Name }) => ofCluster(ID, [Name]),
    type: () => "ACLRoleUpserted",
    typeOfDeletion: "ACLRoleDeleted",
    payload: (ACLRole) => ({ ACLRole }),
  }),
  topic("ACLAuthMethod", {
    changes: ({ acl }) => acl?.authMethods ?? [],
    heading: ({ Name }) => ofCluster(Name),
    type: () => "ACLAuthMethodUpserted",
    typeOfDeletion: "ACLAuthMethodDeleted",
    payload: (method) => ({ AuthMethod: authMethodView(method) }),
  }),
  topic("ACLBindingRule", {
    changes: ({ acl }) => acl?.bindingRules ?? [],
    heading: ({ ID, AuthMethod }) => ofCluster(ID, [AuthMethod]),
    type: () => "ACLBindingRuleUpserted",
    typeOfDeletion: "ACLBindingRuleDeleted",
    payload: (rule) => ({ ACLBindingRule: bindingRuleView(rule) }),
  }),
];

export function eventsIn(
  batch: Batch,
  isWanted: (heading: Heading) => boolean,
  tables: Tables,
): ClusterEvent[] {
  return sources.flatMap((source) => source(batch, isWanted, tables));
}
