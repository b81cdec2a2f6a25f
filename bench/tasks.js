// Real tasks, each of which notes the moment at which it began.
import { chmodSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { census, jobOf } from "./jobs.js";
import { commandOf, withDescendants } from "./meters.js";

const TASK = "sleep 3600";

export const wallMs = () => performance.timeOrigin + performance.now();

/** Starts a server, and a client once that leads. */
export async function startBoth(trial) {
  trial.startServers(1);
  const server = await trial.leader();
  return { server, client: trial.startClient() };
}

export function awaitNode(trial, server) {
  return trial.until("the node", async () => (await server.get("/v1/nodes"))[0].Status === "ready");
}

export function stampingJob(trial, id, count = 1) {
  const folder = join(trial.folder, id);
  mkdirSync(folder);
  chmodSync(folder, 0o777);
  return jobOf(id, { count, script: `date +%s%3N >${folder}/$NOMAD_ALLOC_INDEX; exec ${TASK}` });
}

/** Gives the time at which the last of a job's tasks began. */
export function lastStart(trial, id, count = 1) {
  const folder = join(trial.folder, id);
  return trial.until(`the tasks of ${id}`, () => {
    const stamps = readdirSync(folder).map((name) => Number(readFileSync(join(folder, name), "utf8")));
    return stamps.filter(Boolean).length === count && Math.max(...stamps);
  });
}

export async function reportedRunning(server, id, count = 1) {
  for (let index = 0; ;) {
    const answer = await server.send("GET", `/v1/job/${id}/allocations?index=${index}`);
    if (JSON.parse(answer.bytes).filter(({ ClientStatus }) => ClientStatus === "running").length === count)
      return;
    ({ index } = answer);
  }
}

/** The client and all that it has started, but for the tasks themselves. */
export function helpersOf(client) {
  return withDescendants([client.pid]).filter((pid) => commandOf(pid) !== TASK);
}

export async function stopTasks(trial, server) {
  for (const { ID } of await server.get("/v1/jobs")) await server.send("DELETE", `/v1/job/${ID}`);
  await trial.until("the tasks to stop", async () => (await census(server)).Running === 0, { everyMs: 100 });
}
