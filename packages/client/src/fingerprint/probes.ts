// The probes of the real machine. They read local files, and contact only a cloud that the machine is known to be on.
import { realpathSync, statfsSync } from "node:fs";
import os from "node:os";
import { relative } from "node:path";
import { type Clock, type Dictionary, lookUp, NOMAD_VERSION, VERSION } from "@drover/base";
import { CGROUP_MOUNT, cgroupVersion } from "../host/cgroups.js";
import { mounts, readIfReadable } from "../host/system-files.js";
import { type CpuSettings, probeCpu } from "./cpu.js";
import { type Cloud, dmiNames } from "./dmi.js";
import { findHostNetworks, type HostNetworkSettings } from "./host-networks.js";
import type { HostFacts, Probe } from "./host.js";
import { probeNetwork } from "./network.js";

const MIB = 1024 * 1024;
const GO_ARCHITECTURES = { x64: "amd64", ia32: "386", ppc64: "ppc64le" };
/** The variable that gives each metadata service's address. */
const CLOUD_VARIABLES: Record<Cloud, string> = {
  aws: "AWS_ENV_URL",
  azure: "AZURE_ENV_URL",
  digitalocean: "DO_ENV_URL",
  gce: "GCE_ENV_URL",
};

export interface ProbeSettings extends CpuSettings {
  /** It must exist. */
  readonly allocDir: string;
  readonly networkInterface?: string;
  readonly hostNetworks?: readonly HostNetworkSettings[];
  /** It replaces what is detected, unless it is 0. */
  readonly memoryTotalMiB?: number;
  /** Where the machine's DMI data is, if not where Linux keeps it. */
  readonly dmiFolder?: string;
}

export function hostProbes(clock: Clock, env: Dictionary<string>, settings: ProbeSettings): Probe[] {
  const probes: Record<string, () => HostFacts> = {
    arch: () => ({ attributes: { "cpu.arch": lookUp(GO_ARCHITECTURES, os.arch()) ?? os.arch() } }),
    cgroup: probeCgroups,
    cpu: () => probeCpu(settings),
    host: probeSystem,
    memory: () => probeMemory(settings.memoryTotalMiB),
    network: () => ({
      ...probeNetwork(settings.networkInterface),
      namedNetworks: findHostNetworks(settings.hostNetworks ?? [], os.networkInterfaces()),
    }),
    nomad: () => ({ attributes: { "nomad.version": NOMAD_VERSION, "drover.version": VERSION } }),
    signal: () => ({
      attributes: { "os.signals": [...Object.keys(os.constants.signals), "SIGNULL"].join(",") },
    }),
    storage: () => probeStorage(settings.allocDir),
  };
  return [
    ...Object.entries(probes).map(([name, probe]) => ({ name, run: async () => probe() })),
    ...(Object.keys(CLOUD_VARIABLES) as Cloud[]).map((cloud) => cloudProbe(cloud, clock, env, settings)),
  ];
}

function cloudProbe(
  cloud: Cloud,
  clock: Clock,
  env: Dictionary<string>,
  { dmiFolder }: ProbeSettings,
): Probe {
  const variable = CLOUD_VARIABLES[cloud];
  return {
    name: `env_${cloud}`,
    async run() {
      if (!env[variable] && !dmiNames(cloud, env, dmiFolder)) return { attributes: {} };
      const { probeCloud } = await import("./cloud-probe.js");
      return probeCloud({ cloud, variable, clock, env, dmiFolder });
    },
  };
}

function probeCgroups(): HostFacts {
  const version = cgroupVersion();
  if (version === undefined) return { attributes: {} };
  return {
    attributes: {
      "os.cgroups.version": String(version),
      "unique.cgroup.version": `v${version}`,
      "unique.cgroup.mountpoint": CGROUP_MOUNT,
    },
  };
}

function probeMemory(configuredMiB: number | undefined): HostFacts {
  const bytes = configuredMiB ? configuredMiB * MIB : os.totalmem();
  return { attributes: { "memory.totalbytes": String(bytes) }, memoryMiB: Math.floor(bytes / MIB) };
}

function probeSystem(): HostFacts {
  const release = readIfReadable("/etc/os-release") ?? readIfReadable("/usr/lib/os-release") ?? "";
  const field = (key: string): string | undefined =>
    new RegExp(`^${key}=["']?([^"'\\n]*)`, "m").exec(release)?.[1];
  const name = field("ID") ?? os.platform();
  // Only this file has Debian's point release.
  const pointRelease = name === "debian" ? readIfReadable("/etc/debian_version")?.trim() : undefined;
  return {
    attributes: {
      "kernel.name": os.platform(),
      "kernel.arch": os.machine(),
      "kernel.version": os.release(),
      "os.name": name,
      "os.version": pointRelease ?? field("VERSION_ID") ?? os.release(),
      "unique.hostname": os.hostname(),
    },
  };
}

function probeStorage(allocDir: string): HostFacts {
  const path = realpathSync(allocDir);
  const { bsize, blocks, bavail } = statfsSync(path);
  const volume = mounts()
    .filter((mount) => relative(mount.path, path).split("/")[0] !== "..")
    .sort((a, b) => a.path.length - b.path.length)
    .at(-1);
  return {
    attributes: {
      "unique.storage.volume": volume?.device ?? path,
      "unique.storage.bytestotal": String(blocks * bsize),
      "unique.storage.bytesfree": String(bavail * bsize),
    },
    // Not the free space: after a restart, that would count what running tasks use a second time.
    diskMiB: Math.floor((blocks * bsize) / MIB),
  };
}
