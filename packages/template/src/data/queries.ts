// What a template can ask for, and what answers it. All of it is ordinary text, not bytes.
import type { Dictionary } from "@drover/base";
import type {
  CaRoot,
  ConsulNode,
  HealthEntry,
  KeyValue,
  LeafCertificate,
  NodeServices,
} from "./consul-answers.js";

/** Where Consul is asked. What a template does not say is empty. */
export interface ConsulScope {
  readonly datacenter: string;
  /** Sorts by distance from this node. */
  readonly near: string;
  /** Written as `?ns=a&peer=b`. */
  readonly options: Dictionary<string>;
}

interface NomadScope {
  /** The job's own, unless the template names another. */
  readonly namespace: string;
  readonly region: string;
}

/** Tags and statuses are no part of a question, so that more templates share it: they filter its answer. */
export interface Questions {
  "nomad.service": NomadScope & {
    readonly name: string;
    /** These two are the API's parameters of the same names. */
    readonly passing: boolean;
    readonly choose: { readonly count: number; readonly key: string } | undefined;
  };
  "nomad.services": NomadScope;
  "nomad.var": NomadScope & { readonly path: string };
  "nomad.var.list": NomadScope & { readonly prefix: string };
  /** `namespace` is the job's, for when drover's catalogue answers in Consul's place. */
  "health.service": ConsulScope & { readonly name: string; readonly namespace: string };
  "catalog.services": ConsulScope & { readonly namespace: string };
  "health.connect": ConsulScope & { readonly name: string };
  "catalog.datacenters": { readonly reachableOnly: boolean };
  "catalog.node": ConsulScope & { readonly name: string };
  "catalog.nodes": ConsulScope;
  "connect.caleaf": { readonly service: string };
  "connect.caroots": object;
  "kv.get": ConsulScope & { readonly path: string };
  "kv.list": ConsulScope & { readonly prefix: string };
  "list.exportedServices": { readonly partition: string };
  "list.importedServices": { readonly partition: string };
  "list.partitions": object;
  "list.peerings": ConsulScope;
  "vault.read": { readonly path: string };
  "vault.write": { readonly path: string; readonly data: Dictionary<string> };
  "vault.list": { readonly path: string };
  "vault.pki": { readonly path: string; readonly data: Dictionary<string> };
}

export type QueryKind = keyof Questions;

export type Query<Kind extends QueryKind = QueryKind> = {
  [K in Kind]: Questions[K] & {
    readonly kind: K;
    /** Two queries with the same key have the same answer, in any job. It may hold a secret. */
    readonly key: string;
    /** In Nomad's words, such as `nomad.var.block(nomad/jobs/web@default.global)`. */
    readonly description: string;
  };
}[Kind];

export interface ServiceInstance {
  readonly ID: string;
  readonly ServiceName: string;
  readonly Namespace: string;
  readonly NodeID: string;
  readonly NodeName: string;
  readonly Datacenter: string;
  readonly JobID: string;
  readonly AllocID: string;
  readonly Tags: readonly string[];
  readonly Address: string;
  readonly Port: number;
  readonly Meta: Dictionary<string>;
  readonly Health: "passing" | "warning" | "critical" | "pending";
}

export interface ServiceSummary {
  readonly ServiceName: string;
  readonly Tags: readonly string[];
}

export interface VariableMetadata {
  readonly Namespace: string;
  readonly Path: string;
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
  /** In Unix nanoseconds. */
  readonly CreateTime: number;
  readonly ModifyTime: number;
}

export interface Variable extends VariableMetadata {
  readonly Items: Dictionary<string>;
}

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

/** As Vault's API gives it. */
export interface Secret {
  readonly request_id?: string;
  readonly lease_id?: string;
  readonly lease_duration?: number;
  readonly renewable?: boolean;
  readonly data?: Dictionary<unknown> | null;
  readonly warnings?: readonly string[] | null;
  readonly auth?: {
    readonly client_token: string;
    readonly accessor: string;
    readonly policies: readonly string[] | null;
    readonly metadata: Dictionary<string> | null;
    readonly lease_duration: number;
    readonly renewable: boolean;
  } | null;
}

interface ShapedAnswers {
  "nomad.service": readonly ServiceInstance[];
  "nomad.services": readonly ServiceSummary[];
  "nomad.var": Variable | null;
  "nomad.var.list": readonly VariableMetadata[];
  "health.service": readonly (HealthEntry | ServiceInstance)[];
  "health.connect": readonly HealthEntry[];
  "catalog.datacenters": readonly string[];
  "catalog.node": NodeServices | null;
  "catalog.nodes": readonly ConsulNode[];
  "connect.caleaf": LeafCertificate;
  "connect.caroots": readonly CaRoot[];
  "catalog.services": readonly ServiceSummary[];
  "kv.get": KeyValue | null;
  "kv.list": readonly KeyValue[];
  "vault.read": Secret;
  "vault.write": Secret;
  "vault.list": readonly string[];
  "vault.pki": Secret;
}

/** `null` says that there is no such thing. A template sees the answers that have no shape here as they come. */
export type Answer<Kind extends QueryKind = QueryKind> = Kind extends keyof ShapedAnswers
  ? ShapedAnswers[Kind]
  : Json;
