// What tests ask about the allocations of a cluster with one client.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "./waiting.js";

/** For a group: its first failure is final. */
export const ONCE = { RestartPolicy: { Attempts: 0 }, ReschedulePolicy: { Attempts: 0, Unlimited: false } };

/** A template whose changes take effect at once. */
export function quickTemplate(DestPath, EmbeddedTmpl, more = {}) {
  return { DestPath, EmbeddedTmpl, Splay: 0, Wait: { Min: 1e6 }, ...more };
}

export function workloadsOf(cluster) {
  const read = ({ ID }, path, task = "main") =>
    readFileSync(join(cluster.clients[0].dataDir, "alloc", ID, task, path), "utf8");
  const stateOf = async ({ ID }, task = "main") =>
    (await cluster.get(`/v1/allocation/${ID}`)).TaskStates[task];
  const eventsOf = async (allocation, task) =>
    (await stateOf(allocation, task)).Events.map(({ DisplayMessage }) => DisplayMessage).join("\n");

  return {
    read,
    stateOf,
    eventsOf,
    /** Gives its one allocation, once that has the status. */
    run: async (job, status = "running") => {
      await cluster.register(job);
      return (await cluster.allocations(job.ID, status))[0];
    },
    stop: async ({ JobID }) => {
      await cluster.server.api("DELETE", `/v1/job/${JobID}`);
      await cluster.allocations(JobID, "complete");
    },
    holds: (allocation, path, text) =>
      until(`${path} to hold ${text}`, () => {
        const found = read(allocation, path);
        if (found !== text) throw new Error(`it holds ${found}`);
        return true;
      }),
    says: (allocation, words, task) =>
      until(`the task to say ${words}`, async () => {
        const story = await eventsOf(allocation, task);
        if (!story.includes(words)) throw new Error(story);
        return true;
      }),
  };
}
