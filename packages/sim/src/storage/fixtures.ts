// Plugins, volumes and the jobs that use them, for stories about storage.
import { seconds } from "@drover/base";
import type { ScriptedRun, StorageTraits } from "@drover/client/testing";
import { holdersOf } from "@drover/fsm";
import {
  canShare,
  type CsiAccessMode,
  type CsiVolumeSpec,
  type VolumeClaim,
  type Written,
  type WrittenJob,
} from "@drover/model";
import { type JobParts, writtenJob } from "@drover/model/testing";
import type { ClientMachine } from "../client-machine.js";
import type { SimulatedCluster } from "../cluster.js";

export const PLUGIN = "disks";
export const LIKE_DISKS: StorageTraits = { attaches: true, stages: true };
export const LIKE_A_FILE_SERVER: StorageTraits = {};

const PERSISTENT = { Attempts: 100, Delay: seconds(1), Mode: "delay" } as const;

export function pluginJob(
  ID: string,
  Type: "controller" | "node" | "monolith",
  parts: JobParts = {},
): WrittenJob {
  return writtenJob(ID, {
    job: { Type: Type === "controller" ? "service" : "system", ...parts.job },
    group: { RestartPolicy: PERSISTENT, ...parts.group },
    task: { CSIPluginConfig: { ID: PLUGIN, Type }, ...parts.task },
  });
}

/** Runs the plugin on every node, and one controller if the storage attaches. */
export async function runPlugin(cluster: SimulatedCluster, traits = LIKE_DISKS): Promise<void> {
  cluster.storage.traits = traits;
  if (traits.attaches) await cluster.register(pluginJob("controller", "controller"));
  await cluster.register(pluginJob("plugin", "node"));
  await cluster.until("the plugin", () => {
    const { NodesHealthy, ControllersHealthy } = cluster.tables.csiPlugins.get(PLUGIN) ?? {};
    return NodesHealthy === cluster.clients.length && ControllersHealthy === (traits.attaches ? 1 : 0);
  });
}

type Spec = Written<typeof CsiVolumeSpec>;

export function volumeSpec(
  ID: string,
  AccessMode: CsiAccessMode = "single-node-writer",
  more: Spec = {},
): Spec {
  return {
    ID,
    PluginID: PLUGIN,
    RequestedCapabilities: [{ AccessMode, AttachmentMode: "file-system" }],
    ...more,
  };
}

/** Creates it, or with no controller registers it. */
export async function addVolume(cluster: SimulatedCluster, spec: Spec): Promise<void> {
  const operation = cluster.storage.traits.attaches ? "volumes.create" : "volumes.register";
  await cluster.ask(operation, { params: { id: spec.ID ?? "" }, body: { Volumes: [spec] } });
}

export function userOf(
  ID: string,
  Source: string,
  volume: object = {},
  { job, group, task }: JobParts = {},
): WrittenJob {
  const data = {
    Type: "csi",
    Source,
    AccessMode: "single-node-writer",
    AttachmentMode: "file-system",
    ...volume,
  } as const;
  const ReschedulePolicy =
    job?.Type === "system" ? undefined : ({ Delay: seconds(5), DelayFunction: "constant" } as const);
  return writtenJob(ID, { job, task, group: { Volumes: { data }, ReschedulePolicy, ...group } });
}

export function claimsIn(cluster: SimulatedCluster): VolumeClaim[] {
  return [...cluster.tables.volumeClaims.scan()];
}

export function runsOf(cluster: SimulatedCluster, jobId: string): ScriptedRun[] {
  return cluster.tasks.filter(({ spec }) => spec.origin.jobId === jobId);
}

export function machineOf(
  cluster: SimulatedCluster,
  run: ScriptedRun | undefined,
): ClientMachine | undefined {
  return cluster.clients.find(({ name }) => name === run?.spec.origin.nodeName);
}

/** The tasks that could write to a disk right now. It goes by the machines and the storage, and not by any agent. */
export function writersOf({ clients, storage }: SimulatedCluster, externalId: string): ScriptedRun[] {
  return clients.flatMap(({ name, driver, storage: { mounts } }) => {
    if (storage.traits.attaches && !storage.disks.get(externalId)?.attachedTo.has(name)) return [];
    const paths = [...mounts]
      .filter(([, one]) => one.externalId === externalId && one.isWritable)
      .map(([path]) => path);
    return driver.running.filter(({ spec }) => paths.some((path) => path.includes(`/${spec.allocationId}/`)));
  });
}

/** What is wrong at this moment, for volumes that each allow one writer. */
export function breachesNow(cluster: SimulatedCluster): string[] {
  const tables = cluster.latestLeader?.state.tables;
  return [...(tables?.csiVolumes.scan() ?? [])].flatMap(
    ({ ID, Namespace, ExternalID, RequestedCapabilities }) => [
      ...(writersOf(cluster, ExternalID).length > 1 ? [`${ID} has two writers`] : []),
      ...(tables && !canShare(RequestedCapabilities, holdersOf(tables, { Namespace, VolumeID: ID }))
        ? [`${ID} has too many claims`]
        : []),
    ],
  );
}

/** All that is left of volumes' use, once no job has any. */
export function leftovers(cluster: SimulatedCluster): string[] {
  return [
    ...claimsIn(cluster).map(
      ({ VolumeID, State, Problem }) => `a claim on ${VolumeID} is ${State}: ${Problem}`,
    ),
    ...[...cluster.storage.disks].flatMap(([id, { attachedTo }]) =>
      [...attachedTo].map((node) => `${id} is attached to ${node}`),
    ),
    ...cluster.clients.flatMap(({ name, storage }) =>
      [...storage.mounts.keys()].map((path) => `${name} has ${path}`),
    ),
  ];
}
