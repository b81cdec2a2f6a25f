// The functions that read Consul's catalogue and keys.
import { Fault } from "../errors.js";
import {
  bool,
  fixed,
  type Functions,
  selfMetered,
  string,
  type TemplateFunction,
  variadic,
} from "../execution/define.js";
import type { PassContext } from "../pass.js";
import { joined } from "../values/builder.js";
import { type Bytes, toBytes, toText } from "../values/bytes.js";
import type { Work } from "../values/meter.js";
import { sorted } from "../values/order.js";
import { List, uint64, type Value } from "../values/value.js";
import { marked, partsOf, TAGGED_NAME } from "./arguments.js";
import type { HealthEntry, KeyValue } from "./consul-answers.js";
import { caLeaf, caRoots, nodeRecord, nodeWithServices } from "./consul-records.js";
import { entryOf, healthService, statusOf } from "./instances.js";
import type { ConsulScope } from "./queries.js";
import { fromJson, record, recordsOf, stringsOf } from "./records.js";
import { stepsToSift, summariesOf } from "./services.js";

const SCOPE = String.raw`(?:\?(?<options>[\w=&-]+))?(?:@(?<datacenter>[\w.-]+))?(?:~(?<near>[\w.-]+))?`;
const SERVICE = new RegExp(String.raw`^${TAGGED_NAME}${SCOPE}(?:\|(?<filter>[\w,]+))?$`);
const NODE = new RegExp(String.raw`^(?<name>[\w.-]*)${SCOPE}$`);
const KEY = new RegExp(String.raw`^/?(?<path>[^@?]*)${SCOPE}$`);
const ONLY_SCOPE = new RegExp(`^${SCOPE}$`);
const STATUSES = ["any", "passing", "warning", "critical", "maintenance"];

export const consulFunctions: Functions<PassContext> = {
  service: instanceLister("health.service"),
  connect: instanceLister("health.connect"),
  services: selfMetered(
    variadic([], string, (args, { pass, meter }) => {
      const { scope, place } = scopeOf(partsOf(joined(args, ""), ONLY_SCOPE, '"@datacenter"'));
      const description = called("catalog.services", place);
      const question = { ...scope, namespace: pass.surroundings.namespace };
      const services = pass.ask("catalog.services", question, description) ?? [];
      return pass.once(description, () => summariesOf("CatalogSnippet", services, meter));
    }),
  ),

  key: fixed([string], (argument, context) => valueOf(readKey(argument, "kv.block", context))),
  keyExists: fixed([string], (argument, context) => readKey(argument, "kv.get", context) !== null),
  keyOrDefault: fixed(
    [string, string],
    (argument, fallback, context) => valueOf(readKey(argument, "kv.get", context)) || fallback,
  ),
  ls: keyLister({ deep: false, least: 0 }),
  safeLs: keyLister({ deep: false, least: 1 }),
  tree: keyLister({ deep: true, least: 0 }),
  safeTree: keyLister({ deep: true, least: 1 }),

  datacenters: variadic([], bool, ([reachableOnly = false], { pass, meter }) =>
    stringsOf(
      pass.ask("catalog.datacenters", { reachableOnly }, "catalog.datacenters")?.toSorted() ?? [],
      meter,
    ),
  ),
  node: variadic([], string, (args, { pass, meter }) => {
    const { name = "", ...parts } = partsOf(joined(args, ""), NODE, '"[name][@datacenter]"');
    const { scope, place } = scopeOf(parts);
    const found = pass.ask("catalog.node", { ...scope, name }, called("catalog.node", name + place));
    return found === undefined ? null : nodeWithServices(found, meter);
  }),
  nodes: variadic([], string, function* (args, { pass, meter }) {
    const { scope, place } = scopeIn(args);
    const nodes = pass.ask("catalog.nodes", scope, called("catalog.nodes", place)) ?? [];
    const inOrder = scope.near ? nodes : yield* sorted(nodes, (one) => `${one.Node}\0${one.Address}`, meter);
    return yield* recordsOf("Node", inOrder, meter, (one) => nodeRecord(one, meter));
  }),
  peerings: variadic([], string, (args, { pass, meter }) => {
    const { scope, place } = scopeIn(args);
    return fromJson(pass.ask("list.peerings", scope, called("list.peerings", place)) ?? [], meter);
  }),
  partitions: fixed([], ({ pass, meter }) =>
    fromJson(pass.ask("list.partitions", {}, "list.partitions") ?? [], meter),
  ),
  exportedServices: variadic([], string, (args, context) =>
    sharedServices("list.exportedServices", joined(args, ""), context),
  ),
  importedServices: fixed([string], (partition, context) =>
    sharedServices("list.importedServices", partition, context),
  ),
  caRoots: variadic([], string, (_, { pass, meter }) =>
    caRoots(pass.ask("connect.caroots", {}, "connect.caroots") ?? [], meter),
  ),
  caLeaf: variadic([], string, ([name = ""], { pass, meter }) => {
    const service = toText(name);
    const leaf = name && pass.ask("connect.caleaf", { service }, `connect.caleaf(${service})`);
    return leaf ? caLeaf(leaf, meter) : null;
  }),
};

/** `place` is how a description shows the scope. */
function scopeOf(parts: ReturnType<typeof partsOf>): { scope: ConsulScope; place: string } {
  const { datacenter = "", near = "" } = parts;
  const options = [...new URLSearchParams(parts.options)];
  const shown = options.map(([name, value]) => `@${name}=${value}`).join("");
  return {
    scope: { datacenter, near, options: Object.fromEntries(options) },
    place: marked("@", datacenter) + shown + marked("~", near),
  };
}

function scopeIn(args: readonly Bytes[]): ReturnType<typeof scopeOf> {
  return scopeOf(partsOf(joined(args, ""), ONLY_SCOPE, '"[@datacenter][~near]"'));
}

function called(name: string, argument: string): string {
  return argument ? `${name}(${argument})` : name;
}

function instanceLister(kind: "health.service" | "health.connect"): TemplateFunction<PassContext> {
  const list: TemplateFunction<PassContext> = variadic([], string, (args, { pass, meter }) => {
    if (!args[0]) return new List([], "*dependency.HealthService");
    const parts = partsOf(joined(args, "|"), SERVICE, '"[tag.]name[@datacenter][~near][|status,...]"');
    const { tag, name = "", filter = "passing" } = parts;
    const statuses = filter.split(",").filter(Boolean).sort();
    if (statuses.some((status) => !STATUSES.includes(status)))
      throw new Fault(`invalid filter: a status is one of ${STATUSES.join(", ")}`);
    const { scope, place } = scopeOf(parts);
    const description = `${kind}(${tag ? `${tag}.` : ""}${name}${place}|${statuses.join(",")})`;
    const question = { ...scope, name, namespace: pass.surroundings.namespace };
    const instances = pass.ask(kind, question, description) ?? [];
    // Consul ignores the case of a tag, where Nomad does not.
    const isWanted = (one: HealthEntry): boolean =>
      (tag === undefined || !!one.Service.Tags?.some((own) => own.toLowerCase() === tag.toLowerCase())) &&
      (statuses.includes("any") || statuses.includes(statusOf(one)));
    return pass.once(description, function* () {
      const entries = instances.map(entryOf);
      meter.spend(stepsToSift(entries.map(({ Service }) => Service)));
      const wanted = entries.filter(isWanted);
      const inOrder = scope.near
        ? wanted
        : yield* sorted(wanted, ({ Node, Service }) => `${Node.Node}\0${Service.ID}`, meter);
      return yield* recordsOf("HealthService", inOrder, meter, (one) => healthService(one, meter));
    });
  });
  return selfMetered(list);
}

function readKey(argument: Bytes, verb: "kv.get" | "kv.block", { pass }: PassContext): KeyValue | null {
  if (argument === "") return null;
  const { path = "", ...parts } = partsOf(argument, KEY, '"path[@datacenter]"');
  const { scope, place } = scopeOf(parts);
  const enough = (found: KeyValue | null): boolean => verb === "kv.get" || found !== null;
  return pass.ask("kv.get", { ...scope, path }, `${verb}(${path}${place})`, enough) ?? null;
}

function valueOf(pair: KeyValue | null): Bytes {
  return toBytes(Buffer.from(pair?.Value ?? "", "base64"));
}

/** It waits until there are at least so many. */
function keyLister({ deep, least }: { deep: boolean; least: number }): TemplateFunction<PassContext> {
  const list: TemplateFunction<PassContext> = fixed([string], (argument, { pass, meter }) => {
    if (argument === "") return new List([], "*dependency.KeyPair");
    const { path: prefix = "", ...parts } = partsOf(argument, KEY, '"prefix[@datacenter]"');
    const { scope, place } = scopeOf(parts);
    const nameOf = ({ Key }: KeyValue): string => Key.slice(prefix.length).replace(/^\/+/, "");
    const isListed = (name: string): boolean =>
      name !== "" && !(deep ? name.endsWith("/") : name.includes("/"));
    const listed = (pairs: readonly KeyValue[]): KeyValue[] => pairs.filter((pair) => isListed(nameOf(pair)));
    const description = `kv.list(${prefix}${place})`;
    const enough = (pairs: readonly KeyValue[]): boolean => least === 0 || listed(pairs).length >= least;
    const pairs = pass.ask("kv.list", { ...scope, prefix }, description, enough) ?? [];
    meter.spend(pairs.length);
    return pass.once(`${description} ${deep}`, () =>
      recordsOf("KeyPair", listed(pairs), meter, (pair) =>
        record("KeyPair", {
          Path: toBytes(pair.Key),
          Key: toBytes(nameOf(pair)),
          Value: meter.made(valueOf(pair)),
          CreateIndex: uint64(BigInt(pair.CreateIndex)),
          ModifyIndex: uint64(BigInt(pair.ModifyIndex)),
          LockIndex: uint64(BigInt(pair.LockIndex)),
          Flags: uint64(BigInt(pair.Flags)),
          Session: toBytes(pair.Session ?? ""),
        }),
      ),
    );
  });
  return selfMetered(list);
}

function sharedServices(
  kind: "list.exportedServices" | "list.importedServices",
  name: Bytes,
  { pass, meter }: PassContext,
): Work<Value> {
  const partition = toText(name);
  return fromJson(pass.ask(kind, { partition }, called(kind, partition)) ?? [], meter);
}
