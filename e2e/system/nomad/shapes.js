// The names and types in JSON answers, with the values left out.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../../support/npm-start.js";

/** Their keys are users' or machines' own. */
const MAPS = new Set(
  `Allocations Attributes CSIControllerPlugins CSINodePlugins ClassEligibility ClassExhausted ClassFiltered Config
  ConstraintFiltered Controllers DesiredTGUpdates Details DimensionExhausted Disk Drivers Dynamic Env Environment FailedTGAllocs
  HostNetworks HostVolumes Items Labels Links Meta Nodes NodesAvailable QueuedAllocations ReadAllocs ResourcesExhausted Scores Static Summary
  TaskGroups TaskResources TaskStates Tasks Volumes WriteAllocs Checks TaskLifecycles Matches Truncations`.split(
    /\s+/,
  ),
);
/** Unlike things have these names. */
const AMBIGUOUS = new Set(["Tasks", "TaskGroups", "Networks"]);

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
        this.add(
          AMBIGUOUS.has(name) ? `${kind}.${name}` : name,
          MAPS.has(name) && typeOf(inner) === "object" ? Object.values(inner) : inner,
        );
      }
    }
  }
}

function typeOf(value) {
  return value === null ? "null" : Array.isArray(value) ? "list" : typeof value;
}

/** Each as in "Job lacks Update". Go writes null for what is empty, so null fits any type. */
export function* differences(nomad, drover) {
  const typesOf = (types) => [...types].filter((type) => type !== "null");
  for (const [kind, theirs] of nomad.kinds) {
    const ours = drover.kinds.get(kind);
    if (!ours) continue;
    for (const name of ours.keys()) if (!theirs.has(name)) yield `${kind} adds ${name}`;
    for (const [name, types] of theirs) {
      const [wanted, given] = [typesOf(types), typesOf(ours.get(name) ?? [])];
      if (!ours.has(name)) yield `${kind} lacks ${name}`;
      else if (wanted.length > 0 && !given.every((type) => wanted.includes(type)))
        yield `${kind} retypes ${name}`;
    }
  }
}

/** The same, as the manual's table has them. */
export function documentedDifferences() {
  const [, section] = readFileSync(join(CHECKOUT, "docs/compatibility.md"), "utf8").split("## Fields");
  const rows = section
    .split("\n## ")[0]
    .split("\n")
    .filter((line) => line.startsWith("| `"));
  const namesIn = (cell) => Array.from(cell.matchAll(/`([^`]+)`/g), ([, name]) => name);
  return rows.flatMap((row) => {
    const [kinds, lacks, adds] = row.split("|").slice(1, -1).map(namesIn);
    return kinds.flatMap((kind) => [
      ...lacks.map((name) => `${kind} lacks ${name}`),
      ...adds.map((name) => `${kind} adds ${name}`),
    ]);
  });
}
