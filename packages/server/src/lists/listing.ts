// What the parameters of every list do: namespace, prefix, filter, order and page. A page draws no more rows
// than it needs, from an index if the filter pins a field that has one, and otherwise from the token on.
import type { Rights } from "@drover/acl";
import { ALL_NAMESPACES, type listing, type ValuesOf } from "@drover/api";
import type { Dictionary } from "@drover/base";
import { comparePositions, type Position, type ReadonlyTable, type Row, type Tables } from "@drover/fsm";
import { Filter, type View } from "../filter/filter.js";
import { byAge, byId, type Order } from "./orders.js";

/** How one kind of row is listed. */
export interface Catalog<R extends Row> {
  readonly table: (tables: Tables) => ReadonlyTable<R>;
  readonly order: Order;
  /** A row that is not shown takes no place in a page, and no filter sees it. */
  readonly shows: (rights: Rights, row: R) => boolean;
  /** What a prefix is the start of. */
  readonly nameOf: (row: R) => string;
  /** Left out for what belongs to the whole cluster. */
  readonly namespaceOf?: (row: R) => string;
  /** What a filter sees. Without it, the row itself. */
  readonly views?: (tables: Tables) => readonly View<R>[];
  /** By field, the narrowest first. */
  readonly finders?: Dictionary<Finder<R>>;
}

/** At least the rows that have this value, in any order; or undefined if no index has them. */
export type Finder<R> = (tables: Tables, value: string, namespace: string) => readonly R[] | undefined;

export interface Query<R = never> extends Partial<ValuesOf<typeof listing>> {
  readonly namespace?: string;
  /** Values that fields must have, as parameters such as `job` ask. An empty one asks nothing. */
  readonly where?: Dictionary<string>;
  /** The only rows to consider, if the caller has found them itself. */
  readonly among?: readonly R[];
}

/** Part of a list, and where the next part starts. */
export class Page<Items> {
  readonly items: Items;
  readonly nextToken: string;

  constructor(items: Items, nextToken: string) {
    this.items = items;
    this.nextToken = nextToken;
  }
}

export function page<R extends Row, Item>(
  tables: Tables,
  rights: Rights,
  catalog: Catalog<R>,
  query: Query<R>,
  show: (row: R) => Item,
): Page<Item[]> {
  const items: Item[] = [];
  for (const row of select(tables, rights, catalog, query)) {
    if (items.length === (query.per_page || Infinity)) {
      const order = orderOf(catalog, query);
      return new Page(items, order.tokenFor(positionOf(catalog.table(tables), order, row)));
    }
    items.push(show(row));
  }
  return new Page(items, "");
}

/** Every row that the query asks for, in order, from its token on. Draw them before the next entry. */
export function* select<R extends Row>(
  tables: Tables,
  rights: Rights,
  catalog: Catalog<R>,
  query: Query<R>,
): Iterable<R> {
  const { namespace = ALL_NAMESPACES, prefix = "", next_token, reverse = false } = query;
  const table = catalog.table(tables);
  const order = orderOf(catalog, query);
  const stretch = { namespace, prefix, reverse, from: next_token ? order.positionOf(next_token) : undefined };
  const filters = filtersOf(query, viewsOf(tables, catalog));
  const found = query.among ?? find(tables, catalog, filters, namespace);
  const rows = found
    ? arrange(found, (row) => positionOf(table, order, row), stretch)
    : order.walk(table, stretch);

  const namespaceOf = namespace === ALL_NAMESPACES ? undefined : catalog.namespaceOf;
  for (const row of rows) {
    if (namespaceOf && namespaceOf(row) !== namespace) continue;
    if (!rights.isManagement && !catalog.shows(rights, row)) continue;
    if (catalog.nameOf(row).startsWith(prefix) && filters.every(({ passes }) => passes(row))) yield row;
  }
}

/** What a filter sees of a catalog's rows. */
export function viewsOf<R extends Row>(tables: Tables, { views }: Catalog<R>): readonly View<R>[] {
  return views?.(tables) ?? [(row) => row];
}

/** A prefix is found by ID, so that is the order under one. */
function orderOf({ order }: { readonly order: Order }, { prefix }: Query<unknown>): Order {
  return prefix && order === byAge ? byId : order;
}

function positionOf<R extends Row>(table: ReadonlyTable<R>, order: Order, row: R): Position {
  return { rank: order.rankOf(row), key: table.shape.keyOf(row) };
}

function filtersOf<R>({ where = {}, filter }: Query<R>, views: readonly View<R>[]): Filter<R>[] {
  const asked = Object.entries(where).filter(([, value]) => value !== "");
  return [
    ...asked.map(([field, value]) => Filter.pinning(field, value, views)),
    ...(filter ? [new Filter(filter, views)] : []),
  ];
}

function find<R extends Row>(
  tables: Tables,
  { finders = {} }: Catalog<R>,
  filters: readonly Filter<R>[],
  namespace: string,
): readonly R[] | undefined {
  const pinned = new Map(filters.flatMap((filter) => [...filter.pinned]));
  for (const [field, finder] of Object.entries(finders)) {
    const value = pinned.get(field);
    // No index files a row under the empty value.
    const rows = value ? finder(tables, value, namespace) : undefined;
    if (rows) return rows;
  }
  return undefined;
}

function arrange<R>(
  rows: readonly R[],
  place: (row: R) => Position,
  { from, reverse }: { readonly from: Position | undefined; readonly reverse: boolean },
): R[] {
  const compare = (a: Position, b: Position): number =>
    reverse ? comparePositions(b, a) : comparePositions(a, b);
  return rows
    .map((row) => ({ row, at: place(row) }))
    .filter(({ at }) => !from || compare(at, from) >= 0)
    .sort((a, b) => compare(a.at, b.at))
    .map(({ row }) => row);
}
