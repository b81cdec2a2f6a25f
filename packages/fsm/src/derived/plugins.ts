// CSI plugins follow from nodes, jobs and volumes. No command writes one, and none needs collecting.
import { groupBy } from "@drover/base";
import {
  type CsiPlugin,
  isEqual,
  isSilent,
  type Job,
  jobVersionKey,
  type Node,
  type PluginInstance,
  pluginsIn,
} from "@drover/model";
import type { Transaction } from "../commands/command.js";
import { pluginJobs } from "../jobs.js";
import { roleKey } from "../tables/tables.js";

export function trackPlugins(tx: Transaction): void {
  for (const { before, after } of tx.nodes.changes) trackInstances(tx, ((after ?? before) as Node).ID);
  const instances = groupBy(
    tx.pluginInstances.changes,
    ({ before, after }) => (after ?? before)?.Info.PluginID ?? "",
  );
  const touched = new Set(instances.keys());
  for (const { before, after } of tx.csiVolumes.changes)
    if (!before || !after) touched.add((after ?? before)?.PluginID ?? "");
  for (const job of jobsAffected(tx)) for (const { ID } of job.TaskGroups.flatMap(pluginsIn)) touched.add(ID);
  for (const id of touched) settle(tx, id, instances.get(id)?.flatMap(({ after }) => after ?? []) ?? []);
}

function trackInstances(tx: Transaction, NodeID: string): void {
  const node = tx.nodes.get(NodeID);
  const { keyOf } = tx.pluginInstances.shape;
  const wanted = new Map((node ? instancesOn(node, tx.index) : []).map((one) => [keyOf(one), one]));
  for (const row of tx.pluginInstances.by("node", NodeID)) {
    const next = wanted.get(keyOf(row));
    if (!next) tx.pluginInstances.delete(row);
    else if (isEqual(next.Info, row.Info)) wanted.delete(keyOf(row));
  }
  for (const row of wanted.values()) tx.pluginInstances.put(row);
}

function instancesOn(node: Node, ModifyIndex: number): PluginInstance[] {
  const silence = isSilent(node) && { Healthy: false, HealthDescription: `node is ${node.Status}` };
  const roles = [
    ["controller", node.CSIControllerPlugins],
    ["node", node.CSINodePlugins],
  ] as const;
  return roles.flatMap(([Role, infos]) =>
    Object.values(infos).map((info) => ({
      NodeID: node.ID,
      Role,
      Info: { ...info, ...silence },
      ModifyIndex,
    })),
  );
}

/** The versions that have become current, or have ceased to be. */
function* jobsAffected(tx: Transaction): Iterable<Job> {
  if (tx.csiPlugins.size + tx.jobVersions.count("trait", "plugin") === 0) return;
  for (const { before, after } of tx.jobVersions.changes) if (before && !after) yield before;
  for (const { before, after } of tx.jobs.changes)
    for (const head of before?.JobVersion === after?.JobVersion ? [] : [before, after]) {
      const job = head && tx.jobVersions.get(jobVersionKey(head));
      if (job) yield job;
    }
}

function settle(tx: Transaction, ID: string, news: readonly PluginInstance[]): void {
  const known = tx.csiPlugins.get(ID);
  const declared = pluginJobs(tx)
    .flatMap((job) => job.TaskGroups.flatMap(pluginsIn))
    .filter((plugin) => plugin.ID === ID);
  if (declared.length + tx.pluginInstances.count("plugin", ID) + tx.csiVolumes.count("plugin", ID) === 0) {
    if (known) tx.csiPlugins.delete(known);
    return;
  }
  const latest = news.at(-1)?.Info;
  const ControllerInfo =
    news.findLast(({ Role }) => Role === "controller")?.Info.ControllerInfo ?? known?.ControllerInfo ?? null;
  const ControllersHealthy = tx.pluginInstances.count("healthy", roleKey(ID, "controller"));
  const facts = {
    ID,
    Provider: latest?.Provider ?? known?.Provider ?? "",
    Version: latest?.ProviderVersion ?? known?.Version ?? "",
    // Many plugins offer a controller that nobody needs to run. One that has attached volumes is needed for good.
    ControllerRequired:
      ControllersHealthy > 0 ||
      ControllerInfo?.SupportsAttachDetach === true ||
      declared.some(({ Type }) => Type === "controller"),
    ControllerInfo,
    ControllersHealthy,
    NodesHealthy: tx.pluginInstances.count("healthy", roleKey(ID, "node")),
  };
  if (known && isEqual({ ...known, ...facts }, known)) return;
  const { CreateIndex, CreateTime }: Pick<CsiPlugin, "CreateIndex" | "CreateTime"> = known ?? {
    CreateIndex: tx.index,
    CreateTime: tx.now,
  };
  tx.csiPlugins.put({ CreateIndex, CreateTime, ModifyIndex: tx.index, ModifyTime: tx.now, ...facts });
}
