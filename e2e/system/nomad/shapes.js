// The names and types in JSON answers, with the values left out.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../../support/npm-start.js";

/** Their keys are users' or machines' own. */
const MAPS = new Set(
  `Allocations Attributes CSIControllerPlugins CSINodePlugins ClassEligibility ClassExhausted ClassFiltered Config
  ConstraintFiltered Controllers DesiredTGUpdates Details DimensionExhausted Disk Drivers Dynamic Env Environment FailedTGAllocs
  HostNetworks HostVolumes Items Labels Links Meta Nodes NodesAvailable QueuedAllocations ReadAllocs ResourcesExhausted Scores Static Summary
  TaskGroups TaskResources TaskStates Tasks Volumes WriteAllocs Checks TaskLifecycles`.split(/\s+/),
);

/** Gathers the type of each field of each kind of record, where a kind is named for the field that holds it. */
export class Shapes {
  /** By kind, and then by field. */
  kinds = new Map();

  add(kind, value) {
    if (Array.isArray(value)) for (const item of value) this.add(kind, item);
    else if (typeOf(value) !== "object") return;
    else {
      const fields = this.kinds.get(kind) ?? this.kinds.set(kind, new Map()).get(kind);
      for (const [name, inner] of Object.entries(value)) {
        fields.set(name, (fields.get(name) ?? new Set()).add(typeOf(inner)));
        this.add(name, MAPS.has(name) && typeOf(inner) === "object" ? Object.values(inner) : inner);
      }
    }
  }
}

function typeOf(value) {
  return value === null ? "null" : Array.isArray(value) ? "list" : typeof value;
}

/** By kind. Go writes null for what is empty, so null fits any type. */
export function differences(nomad, drover) {
  const found = {};
  for (const [kind, theirs] of nomad.kinds) {
    const ours = drover.kinds.get(kind);
    if (!ours) continue;
    const typesOf = (types) => [...types].filter((type) => type !== "null");
    const clashes = (name) => {
      const [a, b] = [theirs, ours].map((fields) => typesOf(fields.get(name)));
      return a.length > 0 && b.length > 0 && !b.every((type) => a.includes(type));
    };
    const entry = {
      lacks: [...theirs.keys()].filter((name) => !ours.has(name)).sort(),
      adds: [...ours.keys()].filter((name) => !theirs.has(name)).sort(),
      retypes: [...theirs.keys()].filter((name) => ours.has(name) && clashes(name)).sort(),
    };
    if (Object.values(entry).some((names) => names.length > 0)) found[kind] = entry;
  }
  return found;
}

/** The same, as the manual's table has them. */
export function documentedDifferences() {
  const [, section] = readFileSync(join(CHECKOUT, "docs/compatibility.md"), "utf8").split("## Fields");
  const rows = section
    .split("\n## ")[0]
    .split("\n")
    .filter((line) => line.startsWith("| `"));
  const namesIn = (cell) => Array.from(cell.matchAll(/`([^`]+)`/g), ([, name]) => name).sort();
  return Object.fromEntries(
    rows.flatMap((row) => {
      const [kinds, lacks, adds] = row.split("|").slice(1, -1).map(namesIn);
      return kinds.map((kind) => [kind, { lacks, adds, retypes: [] }]);
    }),
  );
}
