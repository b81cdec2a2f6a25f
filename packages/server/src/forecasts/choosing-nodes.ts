// The nodes that a user means: by name, by a filter, or by each value of a property.
import { closest, compareText, type Dictionary, DroverError, groupBy, lookUp, quote } from "@drover/base";
import type { Tables } from "@drover/fsm";
import { isSilent, type Node } from "@drover/model";
import { propertyReader } from "@drover/scheduler";
import { Filter } from "../filter/filter.js";

/** Its name, or the start of its ID. A machine that has joined anew leaves an old node of its name, which is down. */
export function nodeNamed({ nodes }: Tables, name: string): Node {
  const all = [...nodes.scan()];
  const named = all.filter(({ Name }) => Name === name);
  const heard = named.filter((node) => !isSilent(node));
  const [node, other] = heard[0]
    ? heard
    : named[0]
      ? named
      : all.filter(({ ID }) => name && ID.startsWith(name));
  if (other)
    throw new DroverError("invalid", `More than one node is ${quote(name)}.`, { hint: "Give its ID." });
  if (node) return node;
  const guess = closest(
    name,
    all.map(({ Name }) => Name),
  );
  throw new DroverError("invalid", `There is no node ${quote(name)}.`, {
    hint: guess && `Did you mean ${quote(guess)}?`,
  });
}

/** The filter can use the fields of the API, and the names of a constraint. */
export function nodesWhere({ nodes }: Tables, expression: string): Node[] {
  const { passes } = new Filter<Node>(expression, [(node) => node, asInConstraints]);
  const found = [...nodes.scan()].filter(passes);
  if (found.length === 0) throw new DroverError("invalid", `No node matches ${expression}.`);
  return found;
}

function asInConstraints(node: Node, field: string): object {
  const { Datacenter: datacenter, NodeClass, NodePool: pool, ID: id, Name: name } = node;
  return {
    node: { datacenter, class: NodeClass, pool, unique: { id, name } },
    meta: field === "meta" && nested(node.Meta),
    attr: field === "attr" && nested(node.Attributes),
  };
}

/** So that both `attr.kernel.name` and `attr["kernel.name"]` find it. A key that is also a prefix keeps its own value. */
function nested(values: Dictionary<string>): Dictionary<unknown> {
  const dotted = Object.entries(values).filter(([key]) => key.includes("."));
  const branches = [...groupBy(dotted, ([key]) => key.slice(0, key.indexOf(".")))].map(([head, entries]) => [
    head,
    nested(Object.fromEntries(entries.map(([key, value]) => [key.slice(head.length + 1), value]))),
  ]);
  return Object.fromEntries([...branches, ...Object.entries(values)]) as Dictionary<unknown>;
}

const API_NAMES: Dictionary<string> = {
  Meta: "meta",
  Attributes: "attr",
  Datacenter: "node.datacenter",
  NodeClass: "node.class",
  NodePool: "node.pool",
  Name: "node.unique.name",
  ID: "node.unique.id",
};

/** Of those that are heard from and have the property, in order of its value. */
export function nodesByValueOf({ nodes }: Tables, property: string): [value: string, nodes: Node[]][] {
  const bare = property
    .replace(/^\$\{(.*)\}$/s, "$1")
    .replace(/^\w+/, (field) => lookUp(API_NAMES, field) ?? field);
  const byValue = groupBy(
    [...nodes.scan()].filter((node) => !isSilent(node)),
    propertyReader(`\${${bare}}`),
  );
  const found = [...byValue].flatMap(([value, own]): [string, Node[]][] => (value ? [[value, own]] : []));
  if (found.length > 0) return found.sort(([a], [b]) => compareText(a, b));
  throw new DroverError("invalid", `No node has ${quote(property)}.`, {
    hint: "Name it as a constraint would: meta.rack, node.datacenter, node.unique.name or attr.kernel.version.",
  });
}
