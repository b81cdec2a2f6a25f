// The memory of agents that run from the first moment to the last.
import { deepEqual } from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const SAMPLE_MS = 2000;
/** In a shorter run, the second quarter is still warming up. */
const LEAST_SAMPLES = (10 * 60_000 * 0.9) / SAMPLE_MS;
const MOST_GROWTH = 1.15;

export class MemoryWatch {
  #samples;

  constructor(agents) {
    this.#samples = new Map(agents.map((agent) => [agent, []]));
  }

  get canJudge() {
    return [...this.#samples.values()].every(({ length }) => length >= LEAST_SAMPLES);
  }

  async run(signal) {
    while (!signal.aborted) {
      for (const [agent, samples] of this.#samples)
        if (agent.isRunning)
          samples.push(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${agent.pid}/status`, "utf8"))[1] / 1024);
      await sleep(SAMPLE_MS);
    }
  }

  verify() {
    const grown = this.#quarters().filter(({ medians }) => medians[3] > MOST_GROWTH * medians[1]);
    deepEqual(grown, []);
  }

  describe() {
    const each = this.#quarters().map(({ name, medians }) => `${name} ${medians.join(", ")}`);
    const caveat = this.canJudge ? "" : ". It takes 10 minutes to judge that";
    return `Anonymous memory in MiB, the median of each quarter: ${each.join("; ")}${caveat}`;
  }

  #quarters() {
    return Array.from(this.#samples, ([{ name }, samples]) => ({
      name,
      medians: [0, 1, 2, 3].map((i) => {
        const quarter = samples.slice((i * samples.length) / 4, ((i + 1) * samples.length) / 4);
        return Math.round(quarter.toSorted((a, b) => a - b)[quarter.length >> 1]);
      }),
    }));
  }
}
