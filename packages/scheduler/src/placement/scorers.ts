// How good a node is for an allocation. Its score is the mean of the scorers that have a view.
import type { NodeScore, TaskGroup } from "@drover/model";
import type { Draft } from "./draft.js";
import type { Candidate } from "./node-index.js";
import type { Claim } from "./room.js";

export interface Ask {
  readonly group: TaskGroup;
  readonly claim: Claim;
  readonly draft: Draft;
  /** The nodes on which this allocation's predecessors failed. */
  readonly failedOn: ReadonlySet<string>;
}

interface Scorer {
  readonly name: string;
  /** Undefined if it has no view of this node. */
  readonly score: (candidate: Candidate, ask: Ask) => number | undefined;
}

const binPack: Scorer = {
  name: "binpack",
  score({ site }, { draft, claim }) {
    const { capacity, used } = draft.roomAt(site);
    const freeCpu = 1 - (used.cpuMhz + claim.cpuMhz) / capacity.cpuMhz;
    const freeMemory = 1 - (used.memoryMiB + claim.memoryMiB) / capacity.memoryMiB;
    return Math.min(18, Math.max(0, 20 - tenToThe(freeCpu) - tenToThe(freeMemory))) / 18;
  },
};

const jobAntiAffinity: Scorer = {
  name: "job-anti-affinity",
  score({ site }, { draft, group }) {
    const siblings = draft.countAt(site, group.Name);
    return siblings > 0 ? -(siblings + 1) / Math.max(1, group.Count) : undefined;
  },
};

const reschedulePenalty: Scorer = {
  name: "node-reschedule-penalty",
  score: ({ site }, { failedOn }) => (failedOn.size > 0 && failedOn.has(site.room.node.ID) ? -1 : undefined),
};

const nodeAffinity: Scorer = { name: "node-affinity", score: ({ affinity }) => affinity || undefined };

const scorers = [binPack, jobAntiAffinity, reschedulePenalty, nodeAffinity];

export function meanScore(candidate: Candidate, ask: Ask): number {
  let [sum, count] = [0, 0];
  for (const { score } of scorers) {
    const one = score(candidate, ask);
    if (one === undefined) continue;
    sum += one;
    count++;
  }
  return sum / count;
}

export function explainScore(candidate: Candidate, ask: Ask): NodeScore {
  const Scores: Record<string, number> = {};
  for (const { name, score } of scorers) {
    const one = score(candidate, ask);
    if (one !== undefined) Scores[name] = one;
  }
  return { NormScore: meanScore(candidate, ask), Scores };
}

/** Several times quicker than `10 ** power`. */
function tenToThe(power: number): number {
  return Math.exp(power * Math.LN10);
}
