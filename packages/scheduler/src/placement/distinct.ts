// The constraints that keep a job's allocations apart.
import { quote } from "@drover/base";
import { type Job, type PlacementMetrics, runsOnEveryNode, type TaskGroup } from "@drover/model";
import type { Census } from "./census.js";
import { propertyReader } from "./conditions.js";
import type { Draft } from "./draft.js";
import type { Site } from "./occupancy.js";
import { isAboutVolumes } from "./volumes.js";

/** Why a node can take no more. `own` is how many of those that are there do not count. */
export type Objection = (site: Site, own?: number) => string | undefined;

export interface Distinctness {
  /** Depends on the node alone. */
  readonly ofHost: Objection;
  /** Depends on `censuses`. */
  readonly ofProperty: Objection;
  readonly censuses: readonly Census[];
}

export function distinctness(job: Job, group: TaskGroup, draft: Draft): Distinctness {
  const hostRules: Objection[] = [];
  const propertyRules: Objection[] = [];
  const censuses: Census[] = [];
  for (const level of [job, group, ...group.Tasks]) {
    const counted = level === job ? undefined : group.Name;
    for (const { Operand, LTarget, RTarget } of level.Constraints) {
      // As in Nomad, it does not keep apart groups that are each to be on every node.
      if (Operand === "distinct_hosts" && !/^(0|f|false)$/i.test(RTarget) && !runsOnEveryNode(job.Type)) {
        hostRules.push((site, own = 0) => (draft.countAt(site, counted) > own ? Operand : undefined));
      } else if (Operand === "distinct_property") {
        const census = draft.census(`property ${LTarget}`, counted, propertyReader(LTarget));
        censuses.push(census);
        propertyRules.push(atMost(Number(RTarget || 1), LTarget, census));
      }
    }
  }
  return { ofHost: firstOf(hostRules), ofProperty: firstOf(propertyRules), censuses };
}

export function hasDistinctProperty(job: Job, group: TaskGroup): boolean {
  return [job, group, ...group.Tasks].some(({ Constraints }) =>
    Constraints.some(({ Operand }) => Operand === "distinct_property"),
  );
}

function firstOf(rules: readonly Objection[]): Objection {
  if (rules.length === 0) return () => undefined;
  return (site, own) =>
    rules.reduce<string | undefined>((reason, rule) => reason ?? rule(site, own), undefined);
}

function atMost(limit: number, property: string, census: Census): Objection {
  return (site, own = 0) => {
    const value = census.valueAt(site);
    if (value === undefined) return `missing property ${quote(property)}`;
    const used = census.countOf(value);
    return used - own < limit ? undefined : `distinct_property: ${property}=${value} used by ${used} allocs`;
  };
}

/** Whether other allocations, and not only the nodes themselves, stood in the way. */
export function wasCrowdedOut({ NodesExhausted, ConstraintFiltered }: PlacementMetrics): boolean {
  return (
    NodesExhausted > 0 ||
    Object.keys(ConstraintFiltered).some((reason) => reason.startsWith("distinct_") || isAboutVolumes(reason))
  );
}
