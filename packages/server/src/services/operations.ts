import { ANYONE, type Rights } from "@drover/acl";
import { ALL_NAMESPACES, type NamespaceServices } from "@drover/api";
import { compareText, groupBy } from "@drover/base";
import { isServing, jobKey, serviceKey, type ServiceRegistration, type ServiceVariant } from "@drover/model";
import { catalogs, readsJobOf } from "../lists/catalogs.js";
import { page, select } from "../lists/listing.js";
import { found, headOf, type Reader, type ReadHandlers, type Under } from "../operations/reading.js";
import { indexed, type WriteHandlers } from "../operations/writing.js";
import { choose } from "./choose.js";

export const serviceReads: ReadHandlers<Under<"services">> = {
  "services.list"(tables, { params }, reader) {
    const { namespace, filter } = params;
    const rights = sightOf(reader);
    // A filter can ask about any field of an instance.
    if (filter) return summarise([...select(tables, rights, catalogs.services, params)]);
    const variants = tables.serviceVariants.scan(namespace === ALL_NAMESPACES ? "" : `${namespace}\0`);
    return summarise([...variants].filter((one) => readsJobOf(rights, one)));
  },

  "services.read"(tables, { params }, reader) {
    const { namespace, name, passing, ignore_case, choose: choice } = params;
    const isNamed = ({ ServiceName }: ServiceRegistration): boolean =>
      ignore_case ? ServiceName.toLowerCase() === name.toLowerCase() : ServiceName === name;
    const namespaces =
      namespace === ALL_NAMESPACES ? Array.from(tables.namespaces.scan(), ({ Name }) => Name) : [namespace];
    const among = namespaces
      .flatMap((Namespace) => tables.services.by("name", serviceKey({ Namespace, ServiceName: name })))
      .filter((one) => isNamed(one) && (!passing || isServing(one)));
    const query = { ...params, among };
    if (choice) return choose([...select(tables, sightOf(reader), catalogs.services, query)], choice);
    return page(tables, sightOf(reader), catalogs.services, query, (one) => one);
  },

  "services.ofJob": (tables, { params }) => tables.services.by("job", jobKey(headOf(tables, params))),

  "services.ofAllocation": (tables, { params }) =>
    tables.services.by("allocation", found(tables.allocations.get(params.id), "allocation").ID),
};

export const serviceWrites: WriteHandlers<"services.delete"> = {
  "services.delete": async ({ commit }, { params: { namespace: Namespace, id: ID } }) =>
    indexed(await commit("allocation.unlist", { Namespace, ID })),
};

/** A workload sees every service. */
function sightOf({ principal, rights }: Reader): Rights {
  return principal.Kind === "workload" ? ANYONE.rights : rights;
}

function summarise(rows: readonly ServiceVariant[]): NamespaceServices[] {
  return [...groupBy(rows, ({ Namespace }) => Namespace)].map(([Namespace, own]) => ({
    Namespace,
    Services: [...groupBy(own, ({ ServiceName }) => ServiceName)]
      .sort(([a], [b]) => compareText(a, b))
      .map(([ServiceName, variants]) => ({
        ServiceName,
        Tags: [...new Set(variants.flatMap(({ Tags }) => Tags))].sort(),
      })),
  }));
}
