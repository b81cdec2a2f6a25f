import { DroverError, quote } from "@drover/base";
import type { CsiPluginStub, CsiVolumeStub, Drover, HostVolumeStub } from "@drover/sdk";
import { findOne } from "../cluster/prefixes.js";
import { type Detail, shortId } from "../terminal/format.js";
import { tableOf } from "../terminal/layout.js";

export function volumeTable(volumes: readonly CsiVolumeStub[]): string[] {
  if (volumes.length === 0) return ["No CSI volumes"];
  return tableOf(volumes, [
    ["ID", ({ ID }) => ID],
    ["Name", ({ Name }) => Name],
    ["Namespace", ({ Namespace }) => Namespace],
    ["Plugin ID", ({ PluginID }) => PluginID],
    ["Schedulable", ({ Schedulable }) => Schedulable],
    ["Access Mode", ({ AccessMode }) => AccessMode],
  ]);
}

export function hostVolumeTable(volumes: readonly HostVolumeStub[], detail: Detail): string[] {
  if (volumes.length === 0) return ["No dynamic host volumes"];
  return tableOf(volumes, [
    ["ID", ({ ID }) => shortId(ID, detail)],
    ["Name", ({ Name }) => Name],
    ["Namespace", ({ Namespace }) => Namespace],
    ["Plugin ID", ({ PluginID }) => PluginID],
    ["Node ID", ({ NodeID }) => shortId(NodeID, detail)],
    ["Node Pool", ({ NodePool }) => NodePool],
    ["State", ({ State }) => State],
  ]);
}

export function pluginTable(plugins: readonly CsiPluginStub[]): string[] {
  if (plugins.length === 0) return ["No CSI plugins"];
  return tableOf(plugins, [
    ["ID", ({ ID }) => ID],
    ["Provider", ({ Provider }) => Provider],
    ["Controllers Healthy/Expected", (one) => `${one.ControllersHealthy}/${one.ControllersExpected}`],
    ["Nodes Healthy/Expected", (one) => `${one.NodesHealthy}/${one.NodesExpected}`],
  ]);
}

/** What the SDK names a volume by. */
export interface Named {
  readonly id: string;
  readonly namespace: string;
}

export async function findVolume(drover: Drover, typed: string): Promise<Named> {
  const { ID, Namespace } = await findOne(typed, {
    noun: "volume",
    plural: "volumes",
    search: (prefix) => drover.volumes.list({ prefix }),
    list: volumeTable,
  });
  return { id: ID, namespace: Namespace };
}

/** A whole name wins over the longer ones that begin with it. */
export async function findHostVolume(drover: Drover, typed: string): Promise<Named> {
  const { ID, Namespace } = await findOne(typed, {
    noun: "volume",
    plural: "volumes",
    async search(prefix) {
      const found = await drover.hostVolumes.list({ prefix });
      const named = found.filter(({ Name }) => Name === prefix);
      return named.length > 0 ? named : found;
    },
    list: (matches) => hostVolumeTable(matches, { verbose: true }),
  });
  return { id: ID, namespace: Namespace };
}

export async function findPlugin(drover: Drover, typed: string): Promise<string> {
  const search = (prefix: string): Promise<CsiPluginStub[]> => drover.plugins.list({ prefix });
  return (await findOne(typed, { noun: "plugin", plural: "plugins", search, list: pluginTable })).ID;
}

/** For what destroys data: `data` must not stand for `data-archive` once `data` is gone. */
export function requireWhole({ id }: Named, typed: string): void {
  if (id !== typed)
    throw new DroverError("invalid", `There is no volume ${quote(typed)}.`, {
      hint: `To delete ${quote(id)}, give its whole ID.`,
    });
}
