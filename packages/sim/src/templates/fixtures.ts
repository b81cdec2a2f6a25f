// What the stories about templates share.
import { type Dictionary, present } from "@drover/base";
import type { ScriptedRun } from "@drover/client/testing";
import type { Template, Written } from "@drover/model";
import { type JobParts, writtenJob } from "@drover/model/testing";
import type { SimulatedCluster } from "../cluster.js";

type WrittenTemplate = Written<typeof Template>;

/** The item `value` of the variable at a path. */
export const valueAt = (path: string): string => `{{ with nomadVar "${path}" }}{{ .value }}{{ end }}`;

/** In `local/conf`, and acted on within a second. */
export function template(EmbeddedTmpl: string, more: WrittenTemplate = {}): WrittenTemplate {
  return { EmbeddedTmpl, DestPath: "local/conf", Splay: 0, Wait: { Min: "500ms", Max: "2s" }, ...more };
}

/** Gives the task its job's variable as `VALUE`. */
export function envTemplate(jobId: string, more: WrittenTemplate = {}): WrittenTemplate {
  return template(`VALUE=${valueAt(`nomad/jobs/${jobId}`)}`, { Envvars: true, ...more });
}

export async function put(
  cluster: SimulatedCluster,
  path: string,
  items: string | Dictionary<string>,
): Promise<void> {
  const Items = typeof items === "string" ? { value: items } : items;
  await cluster.ask("variables.put", { params: { path }, body: { Items } });
}

/** Registers a job, and lets a second pass. */
export async function launch(
  cluster: SimulatedCluster,
  id: string,
  Templates: readonly WrittenTemplate[],
  parts: JobParts = {},
): Promise<void> {
  await cluster.register(writtenJob(id, { ...parts, task: { Templates, ...parts.task } }));
  await cluster.advance("1s");
}

/** Every run that a job has had, node by node. */
export function runsOf(cluster: SimulatedCluster, jobId: string): ScriptedRun[] {
  return cluster.clients
    .flatMap(({ driver }) => driver.runs)
    .filter(({ spec }) => spec.origin.jobId === jobId);
}

export function valuesOf(runs: readonly ScriptedRun[]): (string | undefined)[] {
  return runs.map(({ spec }) => spec.env["VALUE"]);
}

type Folder = ReturnType<SimulatedCluster["clients"][number]["disk"]["folderOf"]>;

export function folderOf(cluster: SimulatedCluster, allocationId: string): Folder {
  const home = cluster.clients.find(({ disk }) => disk.allocationIds.includes(allocationId));
  return present(home, "the allocation has a folder").disk.folderOf(allocationId);
}

/** What a file of the task "main" holds, in each of a job's allocations that run. */
export function filesOf(
  cluster: SimulatedCluster,
  jobId: string,
  path = "local/conf",
): (string | undefined)[] {
  return runsOf(cluster, jobId)
    .filter(({ isRunning, spec }) => isRunning && spec.taskName === "main")
    .map(({ spec }) => folderOf(cluster, spec.allocationId).textOf(`main/${path}`));
}

/** The events of a task in each of a job's allocations, as in "Started: Task started by client". */
export function eventsOf(cluster: SimulatedCluster, jobId: string, task = "main"): string[] {
  return cluster
    .allocations(jobId)
    .flatMap(({ TaskStates }) => TaskStates[task]?.Events ?? [])
    .map(({ Type, DisplayMessage }) => `${Type}: ${DisplayMessage}`);
}
