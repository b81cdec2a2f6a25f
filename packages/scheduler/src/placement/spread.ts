// How well one more allocation on a node would suit a group's `spread` blocks.
import type { Job, Spread, TaskGroup } from "@drover/model";
import type { Census } from "./census.js";
import { propertyReader } from "./conditions.js";
import type { Draft } from "./draft.js";
import type { Site } from "./occupancy.js";

export interface Spreading {
  readonly census: Census;
  /** If not, two values with the same count have the same score. */
  readonly hasTargets: boolean;
  readonly score: (site: Site) => number;
  /**
   * Like the score, but it goes by the count of the node's own value alone. So a move that raises it leaves the
   * group better spread, and moves cannot go round in a circle.
   */
  readonly worth: (site: Site) => number;
}

/** Stands for all the values that have no target of their own. */
const THE_REST = "*";

export function spreadings(job: Job, group: TaskGroup, draft: Draft): Spreading[] {
  const blocks = [...job.Spreads, ...group.Spreads];
  const totalWeight = blocks.reduce((sum, { Weight }) => sum + Weight, 0);
  return blocks.map((spread) => {
    const hasTargets = spread.SpreadTarget.length > 0;
    const { census, scoreOf } = hasTargets
      ? toTargets(spread, spread.Weight / totalWeight, group, draft)
      : evenly(spread, group, draft);
    const score = (site: Site): number => {
      const value = census.valueAt(site);
      return value === undefined ? -1 : scoreOf(value);
    };
    const worth = (site: Site): number => {
      const value = census.valueAt(site);
      return hasTargets ? score(site) : -(value === undefined ? group.Count : census.countOf(value));
    };
    return { census, hasTargets, score, worth };
  });
}

interface Scoring {
  readonly census: Census;
  readonly scoreOf: (value: string) => number;
}

function toTargets(
  { Attribute, SpreadTarget }: Spread,
  share: number,
  group: TaskGroup,
  draft: Draft,
): Scoring {
  const percents = new Map(SpreadTarget.map(({ Value, Percent }) => [Value, Percent]));
  const remaining = SpreadTarget.reduce((rest, { Percent }) => rest - Percent, 100);
  if (!percents.has(THE_REST)) percents.set(THE_REST, remaining);
  const read = propertyReader(Attribute);
  const census = draft.census(
    `targets ${JSON.stringify([Attribute, ...percents.keys()])}`,
    group.Name,
    (node) => {
      const value = read(node);
      return value === undefined || percents.has(value) ? value : THE_REST;
    },
  );
  return {
    census,
    scoreOf(value) {
      const wanted = ((percents.get(value) ?? 0) / 100) * group.Count;
      return wanted > 0 ? ((wanted - census.countOf(value) - 1) / wanted) * share : -1;
    },
  };
}

function evenly({ Attribute }: Spread, group: TaskGroup, draft: Draft): Scoring {
  const census = draft.census(`property ${Attribute}`, group.Name, propertyReader(Attribute));
  return {
    census,
    scoreOf(value) {
      if (!census.extremes) return 0;
      const { min, max } = census.extremes;
      const used = census.countOf(value);
      if (used !== min) return (min - used) / min;
      return min === max ? -1 : (max - min) / min;
    },
  };
}
