// How each of a template's queries is put to Consul.
import { type Dictionary, DroverError, escapePath, hasCode, quote } from "@drover/base";
import type { Consul, ConsulCall, ConsulCaller, ConsulReply, Waiting } from "@drover/consul";
import type { Answer, ConsulScope, Query, QueryKind } from "@drover/template";

export type ConsulKind = Exclude<QueryKind, `nomad.${string}` | `vault.${string}`>;

/** Two with the same `key` have the same answer, for the same caller. */
export interface ConsulRead {
  readonly key: string;
  ask(
    consul: Consul,
    caller: ConsulCaller,
    waiting: Waiting,
    signal: AbortSignal,
  ): Promise<ConsulReply<Answer>>;
}

interface Endpoint extends Pick<ConsulCall, "path" | "query" | "namespace" | "isGlobal"> {
  /** Stands for a 404, where that is no failure. */
  readonly absent?: Answer;
  readonly decode?: (value: never) => Answer;
}

const OPTIONS = ["ns", "partition", "peer", "sameness-group"];

const reads: { readonly [K in ConsulKind]: (query: Query<K>) => ConsulRead } = {
  "kv.get": (query) =>
    at({
      ...scoped(query),
      path: `/v1/kv/${escapePath(query.path)}`,
      absent: null,
      decode: ([pair]: Answer[]) => pair ?? null,
    }),
  "kv.list": (query) =>
    at({ ...scoped(query, { recurse: "" }), path: `/v1/kv/${escapePath(query.prefix)}`, absent: [] }),
  "health.service": (query) => at({ ...scoped(query), path: `/v1/health/service/${query.name}` }),
  "health.connect": (query) => at({ ...scoped(query), path: `/v1/health/connect/${query.name}` }),
  "catalog.services": (query) =>
    at({
      ...scoped(query),
      path: "/v1/catalog/services",
      decode: (tags: Dictionary<string[] | null>) =>
        Object.entries(tags).map(([ServiceName, Tags]) => ({ ServiceName, Tags: Tags ?? [] })),
    }),
  "catalog.nodes": (query) => at({ ...scoped(query), path: "/v1/catalog/nodes", isGlobal: true }),
  "catalog.node": (query) => (query.name === "" ? ownNode(query) : namedNode(query, query.name)),
  "catalog.datacenters": ({ reachableOnly }) => (reachableOnly ? reachableDatacenters : datacenters),
  "connect.caleaf": ({ service }) => at({ path: `/v1/agent/connect/ca/leaf/${escapePath(service)}` }),
  "connect.caroots": () =>
    at({
      path: "/v1/agent/connect/ca/roots",
      isGlobal: true,
      decode: ({ Roots }: { Roots: Answer }) => Roots ?? [],
    }),
  "list.partitions": () => at({ path: "/v1/partitions", isGlobal: true }),
  "list.peerings": (query) => at({ ...scoped(query), path: "/v1/peerings", isGlobal: true }),
  "list.exportedServices": ({ partition }) => inPartition("/v1/exported-services", partition),
  "list.importedServices": ({ partition }) => inPartition("/v1/imported-services", partition),
};

/** Throws "invalid" for one that could never be answered. */
export function consulReadOf<K extends ConsulKind>(query: Query<K>): ConsulRead {
  return reads[query.kind](query);
}

function at({ absent, decode, ...endpoint }: Endpoint): ConsulRead {
  return {
    key: JSON.stringify(endpoint),
    async ask(consul, caller, { query, timeoutMs }, signal) {
      const call = {
        method: "GET",
        ...endpoint,
        token: caller.token,
        namespace: endpoint.namespace || caller.namespace,
        query: { ...endpoint.query, ...query },
        timeoutMs,
      } as const;
      const { value, index } = await (absent === undefined
        ? consul.call<Answer>(call, signal)
        : consul.find<Answer>(call, signal));
      return { value: value === null ? (absent ?? null) : decode ? decode(value as never) : value, index };
    },
  };
}

function scoped(
  { datacenter, near, options }: ConsulScope,
  more = {},
): Pick<Endpoint, "query" | "namespace"> {
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown !== undefined)
    throw new DroverError("invalid", `a query has no option ${quote(unknown)}, only ${OPTIONS.join(", ")}`);
  const { ns: namespace, ...rest } = options;
  return { namespace, query: { dc: datacenter || undefined, near: near || undefined, ...rest, ...more } };
}

function inPartition(path: string, partition: string): ConsulRead {
  return at({ path, query: { partition: partition || undefined }, isGlobal: true });
}

function namedNode(scope: ConsulScope, name: string): ConsulRead {
  return at({ ...scoped(scope), path: `/v1/catalog/node/${escapePath(name)}` });
}

function ownNode(scope: ConsulScope): ConsulRead {
  return {
    key: namedNode(scope, "").key,
    async ask(consul, caller, waiting, signal) {
      const { Config } = await consul.describe(signal);
      return namedNode(scope, Config.NodeName).ask(consul, caller, waiting, signal);
    },
  };
}

const datacenters = at({ path: "/v1/catalog/datacenters", isGlobal: true });

const reachableDatacenters: ConsulRead = {
  key: "reachable datacenters",
  async ask(consul, caller, waiting, signal) {
    const { value: all } = await datacenters.ask(consul, caller, waiting, signal);
    const ifReachable = async (dc: string): Promise<string[]> => {
      try {
        await at({ path: "/v1/catalog/services", query: { dc } }).ask(consul, caller, waiting, signal);
        return [dc];
      } catch (error) {
        if (hasCode(error, "unavailable", "forbidden")) return [];
        throw error;
      }
    };
    return { value: (await Promise.all((all as string[]).map(ifReachable))).flat(), index: 0 };
  },
};
