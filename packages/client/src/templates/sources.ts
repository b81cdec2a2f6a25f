// Where the answers to templates' queries come from: one row for each kind of query.
import type { NamespaceServices } from "@drover/api";
import { DroverError, quote } from "@drover/base";
import type { Job, ServiceRegistration } from "@drover/model";
import type { Query, QueryKind, Variable, VariableMetadata } from "@drover/template";
import type { Read, Watcher, Watches } from "./watches.js";

export interface Asker {
  readonly job: Job;
  readonly region: string;
  readonly watches: Watches;
}

/** Tells a watcher of the answer to one query, and of every change in it, until the signal aborts. */
export type Feed = (watcher: Watcher, signal: AbortSignal) => Promise<void>;

/** Throws for a query that it cannot answer. */
type Source<K extends QueryKind> = (query: Query<K>, asker: Asker) => Feed;

const sources: { readonly [K in QueryKind]?: Source<K> } = {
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
    inPlaceOfConsul(query, asker, {
      name: "services.read",
      // As in Consul, the case of a name does not count.
      params: { namespace: query.namespace, name: query.name, ignore_case: "true" },
      sight: "public",
      decode: (answer: ServiceRegistration[]) => ({ answer }),
    }),

  "catalog.services": (query, asker) => inPlaceOfConsul(query, asker, serviceNames(query.namespace)),
};

export function feedOf<K extends QueryKind>(query: Query<K>, asker: Asker): Feed {
  const source: Source<K> | undefined = sources[query.kind];
  if (source) return source(query, asker);
  const provider = query.kind.startsWith("vault.") ? "Vault" : "Consul";
  throw new DroverError("invalid", `this version of drover cannot read from ${provider}`);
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
  if (region !== asker.region && region !== "global")
    throw new DroverError(
      "invalid",
      `there is no path to another region: this cluster is ${quote(asker.region)}`,
    );
  return (watcher, signal) => asker.watches.follow(read, watcher, signal);
}

/** The catalogue has every datacenter unless one is named. It knows no distances, so `near` orders nothing. */
function inPlaceOfConsul(
  query: Query<"health.service" | "catalog.services">,
  asker: Asker,
  read: Read,
): Feed {
  if (!asker.job.ServesConsulNatively)
    throw new DroverError(
      "invalid",
      "this node has no Consul: use nomadService, or set serve_consul_services = true on the servers and run the job again",
    );
  if (Object.keys(query.options).length > 0)
    throw new DroverError(
      "invalid",
      "only Consul itself can be asked about its namespaces, partitions and peers",
    );
  const filter = query.datacenter && `Datacenter == ${JSON.stringify(query.datacenter)}`;
  return (watcher, signal) =>
    asker.watches.follow({ ...read, params: { ...read.params, filter } }, watcher, signal);
}
