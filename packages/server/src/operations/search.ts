import type { Principal, Rights } from "@drover/acl";
import { ALL_NAMESPACES, denied, type FuzzyResults, SEARCH_CONTEXTS, type SearchContext } from "@drover/api";
import type { Row, Tables } from "@drover/fsm";
import type { Capability } from "@drover/model";
import { catalogs } from "../lists/catalogs.js";
import { type Catalog, page, type Page, type Query } from "../lists/listing.js";
import { searchNames } from "./fuzzy-search.js";
import type { ReadHandlers, Under } from "./reading.js";

const MOST_MATCHES = 20;

interface Search {
  /** Whether the token may look there at all. */
  readonly isOpen: (rights: Rights, namespace: string) => boolean;
  readonly run: (tables: Tables, rights: Rights, query: Query) => Page<string[]>;
}

const among = <R extends Row>(catalog: Catalog<R>, isOpen: Search["isOpen"]): Search => ({
  isOpen,
  run: (tables, rights, query) => page(tables, rights, catalog, query, catalog.nameOf),
});

const holding =
  (capability: Capability<"namespace">): Search["isOpen"] =>
  (rights, namespace) =>
    namespace === ALL_NAMESPACES
      ? rights.inSomeNamespace(capability)
      : rights.inNamespace(namespace, capability);

/** As in Nomad, `read-job` opens all that belongs to jobs, whatever its list needs. */
const amongJobs = <R extends Row>(catalog: Catalog<R>): Search =>
  among(
    { ...catalog, shows: (rights, row) => rights.inNamespace(catalog.namespaceOf?.(row) ?? "", "read-job") },
    holding("read-job"),
  );

const searches: Record<SearchContext, Search> = {
  jobs: amongJobs(catalogs.jobs),
  evals: amongJobs(catalogs.evaluations),
  allocs: amongJobs(catalogs.allocations),
  nodes: among(catalogs.nodes, (rights) => rights.over("Node", "read")),
  node_pools: among(catalogs.nodePools, (rights) => rights.onSomePool("read")),
  deployment: amongJobs(catalogs.deployments),
  scaling_policy: amongJobs(catalogs.scalingPolicies),
  namespaces: among(catalogs.namespaces, (rights, namespace) =>
    namespace === ALL_NAMESPACES ? rights.seesSomeNamespace() : rights.seesNamespace(namespace),
  ),
  vars: among(catalogs.variables, (rights) => rights.onSomeVariable("list")),
  plugins: among(catalogs.csiPlugins, (rights) => rights.over("Plugin", "list")),
  volumes: among(catalogs.csiVolumes, holding("csi-list-volume")),
  host_volumes: among(catalogs.hostVolumes, holding("host-volume-read")),
};

export const searchReads: ReadHandlers<Under<"search">> = {
  "search.prefix"(
    tables,
    { params: { namespace }, body: { Prefix: prefix, Context } },
    { principal, rights },
  ) {
    const query = { namespace, prefix, per_page: MOST_MATCHES };
    const pages = openTo(principal, Context, namespace).map(
      (context) => [context, searches[context].run(tables, rights, query)] as const,
    );
    return {
      Matches: Object.fromEntries(pages.map(([context, { items }]) => [context, items])),
      Truncations: Object.fromEntries(pages.map(([context, { nextToken }]) => [context, nextToken !== ""])),
    };
  },

  "search.fuzzy"(tables, { params: { namespace }, body: { Text, Context } }, { principal, rights }) {
    const byId = (context: SearchContext): FuzzyResults => {
      const { items, nextToken } = searches[context].run(tables, rights, {
        namespace,
        prefix: Text,
        per_page: MOST_MATCHES,
      });
      return {
        Matches: { [context]: items.map((ID) => ({ ID })) },
        Truncations: { [context]: nextToken !== "" },
      };
    };
    return openTo(principal, Context, namespace)
      .map((context) => searchNames(context, Text, tables, rights, namespace) ?? byId(context))
      .reduce(
        (all, one) => ({
          Matches: { ...all.Matches, ...one.Matches },
          Truncations: { ...all.Truncations, ...one.Truncations },
        }),
        { Matches: {}, Truncations: {} },
      );
  },
};

function openTo(principal: Principal, asked: SearchContext | "all", namespace: string): SearchContext[] {
  const open = (asked === "all" ? SEARCH_CONTEXTS : [asked]).filter((context) =>
    searches[context].isOpen(principal.rights, namespace),
  );
  if (open.length === 0 && asked !== "all") throw denied(principal, "the right to read what is searched");
  return open;
}
