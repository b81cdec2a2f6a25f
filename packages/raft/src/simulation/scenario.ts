import { deepStrictEqual } from "node:assert";
import { it } from "mocha";
import { type ClusterPlan, SimulatedCluster } from "./cluster.js";

export const FOREVER = new AbortController().signal;

/** A test that tells a story about a cluster. The referee must have no complaint at the end of it. */
export function scenario(
  title: string,
  plan: ClusterPlan,
  story: (cluster: SimulatedCluster) => Promise<void>,
): void {
  it(title, async () => {
    const cluster = new SimulatedCluster(plan);
    await story(cluster);
    deepStrictEqual(await cluster.problems(), []);
  });
}

export function numbered(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, i) => `${prefix}${i}`);
}
