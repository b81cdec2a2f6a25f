// Finds things by any part of their names. That takes a scan, so each kind has a limit on the rows that are looked at.
import type { Rights } from "@drover/acl";
import type { FuzzyKind, FuzzyMatch, FuzzyResults, SearchContext } from "@drover/api";
import { compareText, DroverError, groupBy } from "@drover/base";
import { type Row, type Tables, versionOf } from "@drover/fsm";
import type { Job } from "@drover/model";
import { catalogs, readsJobOf } from "../lists/catalogs.js";
import { type Catalog, select } from "../lists/listing.js";

const SHORTEST_TEXT = 2;
const MOST_MATCHES = 100;
const MOST_NAMES = 100_000;

type Name = FuzzyMatch & { readonly kind?: FuzzyKind };
type Names = (tables: Tables, rights: Rights, namespace: string) => Iterable<Name>;

const namesIn = <R extends Row>(
  catalog: Catalog<R>,
  namesOf: (row: R, tables: Tables) => Iterable<Name>,
): Names =>
  function* (tables, rights, namespace) {
    for (const row of select(tables, rights, catalog, { namespace })) yield* namesOf(row, tables);
  };

/** The other contexts have only IDs. */
const NAMES: Partial<Record<SearchContext, Names>> = {
  jobs: namesIn({ ...catalogs.jobs, shows: readsJobOf }, (head, tables) => partsOf(versionOf(tables, head))),
  allocs: namesIn(catalogs.allocations, ({ Name, Namespace, ID }) => [{ ID: Name, Scope: [Namespace, ID] }]),
  nodes: namesIn(catalogs.nodes, ({ Name, ID }) => [{ ID: Name, Scope: [ID] }]),
  node_pools: namesIn(catalogs.nodePools, ({ Name }) => [{ ID: Name }]),
  namespaces: namesIn(catalogs.namespaces, ({ Name }) => [{ ID: Name }]),
  plugins: namesIn(catalogs.csiPlugins, ({ ID }) => [{ ID }]),
  vars: namesIn(catalogs.variables, ({ Path, Namespace }) => [{ ID: Path, Scope: [Namespace, Path] }]),
  host_volumes: namesIn(catalogs.hostVolumes, ({ Name, Namespace, ID }) => [
    { ID: Name, Scope: [Namespace, ID] },
  ]),
};

/** Undefined for a context that has no names. Earlier and shorter matches come first. */
export function searchNames(
  context: SearchContext,
  text: string,
  ...where: Parameters<Names>
): FuzzyResults | undefined {
  if (text.length < SHORTEST_TEXT)
    throw new DroverError(
      "invalid",
      `fuzzy search query must be at least ${SHORTEST_TEXT} characters, got ${text.length}`,
    );
  const names = NAMES[context]?.(...where);
  if (!names) return undefined;
  const wanted = text.toLowerCase();
  const hits: { name: Name; at: number }[] = [];
  let seen = 0;
  for (const name of names) {
    if (++seen > MOST_NAMES) break;
    const at = name.ID.toLowerCase().indexOf(wanted);
    if (at >= 0) hits.push({ name, at });
  }
  hits.sort(
    (a, b) => a.at - b.at || a.name.ID.length - b.name.ID.length || compareText(a.name.ID, b.name.ID),
  );
  const kinds = [...groupBy(hits, ({ name }) => name.kind ?? context)];
  return {
    Matches: Object.fromEntries(
      kinds.map(([kind, all]) => [
        kind,
        all.slice(0, MOST_MATCHES).map(({ name: { ID, Scope } }) => ({ ID, Scope })),
      ]),
    ),
    Truncations: {
      ...Object.fromEntries(kinds.map(([kind, all]) => [kind, all.length > MOST_MATCHES])),
      [context]: seen > MOST_NAMES || hits.filter(({ name }) => !name.kind).length > MOST_MATCHES,
    },
  };
}

function* partsOf({ Namespace, ID, Name, TaskGroups }: Job): Iterable<Name> {
  yield { ID: Name, Scope: [Namespace, ID] };
  for (const group of TaskGroups) {
    const inGroup = [Namespace, ID, group.Name];
    yield { kind: "groups", ID: group.Name, Scope: [Namespace, ID] };
    for (const service of group.Services) yield { kind: "services", ID: service.Name, Scope: inGroup };
    for (const task of group.Tasks) {
      const Scope = [...inGroup, task.Name];
      yield { kind: "tasks", ID: task.Name, Scope: inGroup };
      for (const service of task.Services) yield { kind: "services", ID: service.Name, Scope };
      const { image, command } = task.Config;
      if (typeof image === "string") yield { kind: "images", ID: image, Scope };
      else if (typeof command === "string") yield { kind: "commands", ID: command, Scope };
    }
  }
}
