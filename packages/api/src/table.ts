// Every operation, and the types that follow from the table.
import type { Block, Infer, Written } from "@drover/model";
import type { Kind, Operation, Returns } from "./operation.js";
import { aclOperations } from "./operations/acl.js";
import { identityOperations } from "./operations/identity.js";
import { rightsOperations } from "./operations/rights.js";
import { childOperations } from "./operations/children.js";
import { clusterOperations } from "./operations/cluster.js";
import { deploymentOperations } from "./operations/deployments.js";
import { eventOperations } from "./operations/events.js";
import { execOperations } from "./operations/exec.js";
import { fileOperations } from "./operations/files.js";
import { foresightOperations } from "./operations/foresight.js";
import { housekeepingOperations } from "./operations/housekeeping.js";
import { type IntrospectionName, introspectionOperations } from "./operations/introspection.js";
import { jobOperations } from "./operations/jobs.js";
import { lifecycleOperations } from "./operations/lifecycle.js";
import { metricsOperations } from "./operations/metrics.js";
import { nodeOperations } from "./operations/nodes.js";
import { onNodeOperations } from "./operations/on-node.js";
import { scalingOperations } from "./operations/scaling.js";
import { schedulingOperations } from "./operations/scheduling.js";
import { snapshotOperations } from "./operations/snapshots.js";
import { regionOperations } from "./operations/regions.js";
import { remoteTaskOperations } from "./operations/remote-tasks.js";
import { tenancyOperations } from "./operations/tenancy.js";
import { variableOperations } from "./operations/variables.js";
import { schedulerConfigOperations } from "./operations/scheduler-config.js";
import { serverOperations } from "./operations/servers.js";
import { serviceOperations } from "./operations/services.js";
import { versionOperations } from "./operations/versions.js";
import { volumeOperations } from "./operations/volumes.js";
import type { ValuesOf } from "./params.js";

export const operations = {
  ...jobOperations,
  ...childOperations,
  ...versionOperations,
  ...scalingOperations,
  ...schedulingOperations,
  ...lifecycleOperations,
  ...deploymentOperations,
  ...clusterOperations,
  ...nodeOperations,
  ...tenancyOperations,
  ...remoteTaskOperations,
  ...onNodeOperations,
  ...serverOperations,
  ...schedulerConfigOperations,
  ...foresightOperations,
  ...fileOperations,
  ...execOperations,
  ...eventOperations,
  ...housekeepingOperations,
  ...snapshotOperations,
  ...variableOperations,
  ...serviceOperations,
  ...metricsOperations,
  ...aclOperations,
  ...rightsOperations,
  ...identityOperations,
  ...volumeOperations,
  ...regionOperations,
  ...introspectionOperations,
};

type Table = typeof operations;

export type OperationName<K extends Kind = Kind> = {
  [N in keyof Table]: Table[N]["kind"] extends K ? N : never;
}[keyof Table];

export type ParamsOf<N extends OperationName> = ValuesOf<Table[N]["params"]>;
export type BodyOf<N extends OperationName> = Table[N] extends { body: infer B extends Block }
  ? Infer<B>
  : Table[N] extends { upload: unknown }
    ? Uint8Array
    : undefined;
export type WrittenBodyOf<N extends OperationName> = Table[N] extends { body: infer B extends Block }
  ? Written<B>
  : undefined;
export type ResultOf<N extends OperationName> = Table[N]["returns"] extends Returns<infer T> ? T : never;

/** A request that has been parsed. */
export interface InputOf<N extends OperationName> {
  readonly params: ParamsOf<N>;
  readonly body: BodyOf<N>;
}

/** Each yields the response body. What it throws before the first chunk decides the status. */
export type NodeHandlers<Names extends OperationName<"node"> = OperationName<"node">> = {
  readonly [N in Names]: (
    params: ParamsOf<N>,
    signal: AbortSignal,
    body: BodyOf<N>,
    input: AsyncIterable<Uint8Array> | undefined,
  ) => AsyncIterable<Uint8Array>;
};

/** What every agent, whatever its role, says of its own process. */
export type Introspection = NodeHandlers<IntrospectionName>;

export function isOperation<K extends Kind>(name: string, ...kinds: K[]): name is OperationName<K> {
  return Object.hasOwn(operations, name) && kinds.includes(operations[name as OperationName].kind as K);
}

export type InteractiveName = {
  [N in keyof Table]: Table[N] extends { isInteractive: true } ? N : never;
}[keyof Table];

export function isInteractive(name: OperationName): name is InteractiveName {
  return "isInteractive" in operations[name];
}

/** Whether sending it twice could do something twice. */
export function changesAnything(name: OperationName): boolean {
  const { kind, acts, upload }: Operation = operations[name];
  return kind === "write" || acts === true || upload !== undefined;
}

/** As that, but with changes to the set of servers, which do no harm twice. */
export function isChange(name: OperationName): boolean {
  const { kind, route }: Operation = operations[name];
  return changesAnything(name) || (kind === "server" && !route.startsWith("GET"));
}
