// The node as the servers see it: its configuration, its machine and its drivers.
import { type Dictionary, FEATURE_LEVEL, messageOf } from "@drover/base";
import {
  type DriverInfo,
  type Fingerprint,
  type HostVolume,
  type NodeNetwork,
  SERVICE_DISCOVERY_ATTRIBUTE,
} from "@drover/model";
import type { Driver, DriverFingerprint } from "../drivers/driver.js";
import type { ClientOptions } from "../options.js";
import type { HostFacts, HostNetwork } from "./host.js";

export function describeNode(
  id: string,
  options: Omit<ClientOptions, "servers">,
  facts: HostFacts & {
    readonly networkModes?: readonly string[] | undefined;
    readonly dynamicVolumes?: readonly HostVolume[];
    readonly csi?: Pick<Fingerprint, "CSIControllerPlugins" | "CSINodePlugins">;
  },
  drivers: Dictionary<DriverInfo>,
): Fingerprint {
  const { reserved, httpAddress = "" } = options;
  const cores = facts.cpu?.cores ?? [];
  const keptCores = cores.filter((core) => reserved?.cores?.includes(core));
  const driverAttributes = Object.entries(drivers).flatMap(([name, { Detected, Attributes }]) =>
    // Constraints in job files compare this one with "1".
    Detected ? Object.entries({ ...Attributes, [`driver.${name}`]: "1" }) : [],
  );
  const hostVolumes = [...(facts.dynamicVolumes ?? []), ...(options.hostVolumes ?? [])];
  return {
    ID: id,
    Name: options.name || facts.attributes["unique.hostname"] || id,
    Datacenter: options.datacenter || "dc1",
    NodeClass: options.nodeClass ?? "",
    NodePool: options.nodePool || "default",
    HTTPAddr: httpAddress,
    TLSEnabled: options.hasHttps ?? false,
    FeatureLevel: options.featureLevel ?? FEATURE_LEVEL,
    Attributes: {
      ...facts.attributes,
      ...Object.fromEntries(driverAttributes),
      [SERVICE_DISCOVERY_ATTRIBUTE]: String(options.takesServices ?? true),
      ...(httpAddress && { "unique.advertise.address": httpAddress }),
    },
    Meta: options.meta ?? {},
    Drivers: drivers,
    HostVolumes: Object.fromEntries(hostVolumes.map((volume) => [volume.Name, volume])),
    CSIControllerPlugins: facts.csi?.CSIControllerPlugins ?? {},
    CSINodePlugins: facts.csi?.CSINodePlugins ?? {},
    Links: facts.links ?? {},
    NodeResources: {
      Cpu: {
        CpuShares: facts.cpu?.totalMhz ?? 0,
        TotalCpuCores: cores.length,
        ReservableCpuCores: cores.filter(
          (core) => (options.reservableCores?.includes(core) ?? true) && !keptCores.includes(core),
        ),
      },
      Devices: facts.devices ?? [],
      Memory: { MemoryMB: facts.memoryMiB ?? 0 },
      Disk: { DiskMB: facts.diskMiB ?? 0 },
      NodeNetworks: [
        ...networksOf(facts),
        ...(facts.networkModes ?? []).map((Mode) => ({ Mode, Device: "", Addresses: [] })),
      ],
      MinDynamicPort: options.minDynamicPort || 20_000,
      MaxDynamicPort: options.maxDynamicPort || 32_000,
    },
    ReservedResources: {
      Cpu: { CpuShares: reserved?.cpuMhz ?? 0, ReservedCpuCores: keptCores },
      Memory: { MemoryMB: reserved?.memoryMiB ?? 0 },
      Disk: { DiskMB: reserved?.diskMiB ?? 0 },
      Networks: { ReservedHostPorts: reserved?.ports ?? "" },
    },
  };
}

/** The node's own interface is the host network "default", unless the configuration gives that name to another. */
function networksOf({ network, namedNetworks = [] }: HostFacts): readonly NodeNetwork[] {
  const hasDefault = namedNetworks.some(({ Addresses }) => Addresses[0]?.Alias === "default");
  return network && !hasDefault ? [describeNetwork(network), ...namedNetworks] : namedNetworks;
}

function describeNetwork({ device, addresses }: HostNetwork): NodeNetwork {
  return {
    Mode: "host",
    Device: device,
    Addresses: addresses.map(({ ip, family }) => ({
      Family: family,
      Alias: "default",
      Address: ip,
      ReservedPorts: "",
    })),
  };
}

/** A driver whose own check fails is unhealthy, and does not keep the client from running. */
export async function checkDrivers(drivers: readonly Driver[]): Promise<Dictionary<DriverInfo>> {
  const check = async (driver: Driver): Promise<[string, DriverInfo]> => {
    const { health, description, attributes } = await driver
      .fingerprint()
      .catch((error: unknown): DriverFingerprint => ({
        health: "unhealthy",
        description: messageOf(error),
        attributes: {},
      }));
    return [
      driver.name,
      {
        Detected: health !== "undetected",
        Healthy: health === "healthy",
        HealthDescription: description,
        Attributes: attributes,
      },
    ];
  };
  return Object.fromEntries(await Promise.all(drivers.map(check)));
}
