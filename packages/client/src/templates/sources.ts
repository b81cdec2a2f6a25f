// Where the answers to templates' queries come from: one row for each kind of query.
import type { NamespaceServices } from "@drover/api";
import { DroverError, quote } from "@drover/base";
import type { ServiceRegistration } from "@drover/model";
import type { Query, QueryKind, Variable, VariableMetadata } from "@drover/template";
import type { TaskContext } from "../allocations/context.js";
import { fromConsul } from "./consul/feed.js";
import type { Workshop } from "./renderer.js";
import { fromVault } from "./vault/feed.js";
import type { Read, Watcher } from "./watches.js";

export interface Asker {
  readonly context: TaskContext;
  readonly workshop: Workshop;
}

/** Tells a watcher of the answer to one query, and of every change in it, until the signal aborts. */
export type Feed = (watcher: Watcher, signal: AbortSignal) => Promise<void>;

/** Throws for a query that it cannot answer. */
type Source<K extends QueryKind> = (query: Query<K>, asker: Asker) => Feed;

const sources: { readonly [K in QueryKind]: Source<K> } = {
  "nomad.var": (query, asker) =>
    fromRegion(query, asker, {
      name: "variables.read",
      params: { namespace: query.namespace, path: query.path },
      sight: "guarded",
      decode: (answer: Variable | null) => ({ answer, gist: answer && answer.Items }),
    }),

  "nomad.var.list": (query, asker) =>
    fromRegion(query, asker, {
      name: "variables.list",
      params: { namespace: query.namespace, prefix: query.prefix },
      sight: "filtered",
      decode: (answer: VariableMetadata[]) => ({ answer }),
    }),

  "nomad.service": ({ namespace, name, passing, choose, region }, asker) =>
    fromRegion({ region }, asker, {
      name: "services.read",
      params: {
        namespace,
        name,
        passing: String(passing),
        choose: choose ? `${choose.count}|${choose.key}` : "",
      },
      sight: "public",
      decode: (answer: ServiceRegistration[]) => ({
        answer,
        gist: answer.map(({ ID, Address, Port, Tags, Datacenter }) => [ID, Address, Port, Tags, Datacenter]),
      }),
    }),

  "nomad.services": (query, asker) => fromRegion(query, asker, serviceNames(query.namespace)),

  "health.service": (query, asker) =>
    fromCatalogue(query, asker, {
      name: "services.read",
      // As in Consul, the case of a name does not count.
      params: { namespace: query.namespace, name: query.name, ignore_case: "true" },
      sight: "public",
      decode: (answer: ServiceRegistration[]) => ({ answer }),
    }),

  "catalog.services": (query, asker) => fromCatalogue(query, asker, serviceNames(query.namespace)),

  "catalog.datacenters": fromConsul,
  "catalog.node": fromConsul,
  "catalog.nodes": fromConsul,
  "connect.caleaf": fromConsul,
  "connect.caroots": fromConsul,
  "health.connect": fromConsul,
  "kv.get": fromConsul,
  "kv.list": fromConsul,
  "list.exportedServices": fromConsul,
  "list.importedServices": fromConsul,
  "list.partitions": fromConsul,
  "list.peerings": fromConsul,

  "vault.list": fromVault,
  "vault.pki": fromVault,
  "vault.read": fromVault,
  "vault.write": fromVault,
};

export function feedOf<K extends QueryKind>(query: Query<K>, asker: Asker): Feed {
  return sources[query.kind](query, asker);
}

function serviceNames(namespace: string): Read {
  return {
    name: "services.list",
    params: { namespace },
    sight: "public",
    decode: (found: NamespaceServices[]) => ({ answer: found.flatMap(({ Services }) => Services) }),
  };
}

function fromRegion({ region }: { readonly region: string }, asker: Asker, read: Read): Feed {
  const own = asker.context.allocation.node.region;
  if (region !== own && region !== "global")
    throw new DroverError("invalid", `there is no path to another region: this cluster is ${quote(own)}`);
  return (watcher, signal) => asker.workshop.watches.follow(read, watcher, signal);
}

/**
 * Consul's, unless the native one stands in for it. That has every datacenter unless one is named, and knows no
 * distances, so `near` orders nothing.
 */
function fromCatalogue(query: Query<"health.service" | "catalog.services">, asker: Asker, read: Read): Feed {
  if (!asker.context.allocation.job.ServesConsulNatively) return fromConsul(query, asker);
  if (Object.keys(query.options).length > 0)
    throw new DroverError(
      "invalid",
      "only Consul itself can be asked about its namespaces, partitions and peers",
    );
  const filter = query.datacenter && `Datacenter == ${JSON.stringify(query.datacenter)}`;
  return (watcher, signal) =>
    asker.workshop.watches.follow({ ...read, params: { ...read.params, filter } }, watcher, signal);
}
