// Sums up, over all nodes, what keeps a group off them.
import { compareText, counted, groupBy } from "@drover/base";
import type { Cause, Node } from "@drover/model";
import type { Shortcoming } from "./examiner.js";

const MOST_VALUES_NAMED = 3;

export interface Miss {
  readonly node: Node;
  readonly shortcomings: readonly Shortcoming[];
}

interface Sighting extends Shortcoming {
  readonly node: Node;
}

/** Each node is counted once, under the first thing that rules it out. Those that come nearest are last. */
export function causesOf(misses: readonly Miss[], allNodes: number): Cause[] {
  const sightings = misses.flatMap(({ node, shortcomings: [first] }) => (first ? { node, ...first } : []));
  const keyOf = ({ Kind, Wanted, Actual, Description, amount }: Sighting): string =>
    `${Kind} ${amount ? "" : Actual ? Wanted : Description}`;
  const causes = [...groupBy(sightings, keyOf).values()].flatMap(([first, ...rest]) => {
    if (!first) return [];
    const Description = first.amount ? mostFree(first, misses, allNodes) : whatTheyHave([first, ...rest]);
    return { Kind: first.Kind, Wanted: first.Wanted, Nodes: 1 + rest.length, Description };
  });
  return causes.sort(
    (a, b) => ORDER.indexOf(a.Kind) - ORDER.indexOf(b.Kind) || compareText(a.Wanted, b.Wanted),
  );
}

const ORDER: readonly Cause["Kind"][] = [
  "node-pool",
  "datacenter",
  "node-status",
  "constraint",
  "driver",
  "feature-level",
  "network",
  "volume",
  "device",
  "distinct",
  "cores",
  "cpu",
  "memory",
  "disk",
  "port",
];

/** A node that is out for some other reason may have more, and is no help. */
function mostFree(first: Sighting, misses: readonly Miss[], allNodes: number): string {
  const sightings = misses.flatMap(({ node, shortcomings }): Sighting[] => {
    const own = shortcomings.find(({ Kind }) => Kind === first.Kind);
    return own && shortcomings[0]?.amount ? [{ node, ...own }] : [];
  });
  const freeOn = ({ amount }: Sighting): number => amount?.free ?? 0;
  const best = sightings.reduce((a, b) => (freeOn(b) > freeOn(a) ? b : a));
  const among = sightings.length === allNodes ? "any node" : "any of them";
  return `${best.Wanted} is wanted; the most free on ${among} is ${freeOn(best)}, on ${best.node.Name}`;
}

function whatTheyHave([first, ...rest]: readonly [Sighting, ...Sighting[]]): string {
  if (first.Actual === "") return first.Description;
  const values = [...groupBy([first, ...rest], ({ Actual }) => Actual)].sort(
    ([, a], [, b]) => b.length - a.length,
  );
  const named = values
    .slice(0, MOST_VALUES_NAMED)
    .map(
      ([actual, nodes]) =>
        `${nodes.length === 1 ? `${nodes[0]?.node.Name} has` : `${nodes.length} nodes have`} ${actual}`,
    );
  const others = values.length - named.length;
  if (others > 0) named.push(`and the rest have ${counted(others, "other value")}`);
  return `${first.Wanted} is wanted; ${named.join(", ")}`;
}
