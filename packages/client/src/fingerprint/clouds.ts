// What each cloud's metadata service says of the machine, under Nomad's names.
import { type Dictionary, isDictionary } from "@drover/base";
import type { Cloud } from "./dmi.js";

/** The text at a path. Empty if there is none. */
export type Read = (path: string) => Promise<string>;

export interface CloudService {
  readonly address?: string;
  readonly headers?: Dictionary<string>;
  /** Paths by the names of their attributes, less `platform.CLOUD.`. Any "unique." goes before that. */
  readonly paths: Dictionary<string>;
  /** The attributes that are not one path's text, named likewise. */
  readonly more?: (read: Read) => Promise<Entry[]>;
  /** The name of the node's link, and the attributes that make up its value. The last proves the cloud. */
  readonly link: readonly [name: string, ...parts: string[]];
}

type Entry = readonly [name: string, value: unknown];

const azure = (path: string, format = "text"): string => `${path}?api-version=2019-06-04&format=${format}`;

export const CLOUD_SERVICES: Record<Cloud, CloudService> = {
  aws: {
    paths: {
      "ami-id": "meta-data/ami-id",
      "instance-life-cycle": "meta-data/instance-life-cycle",
      "instance-type": "meta-data/instance-type",
      "placement.availability-zone": "meta-data/placement/availability-zone",
      "unique.hostname": "meta-data/hostname",
      "unique.instance-id": "meta-data/instance-id",
      "unique.local-hostname": "meta-data/local-hostname",
      "unique.local-ipv4": "meta-data/local-ipv4",
      "unique.mac": "meta-data/mac",
      "unique.public-hostname": "meta-data/public-hostname",
      "unique.public-ipv4": "meta-data/public-ipv4",
    },
    link: ["aws.ec2", "placement.availability-zone", "unique.instance-id"],
  },
  azure: {
    address: "http://169.254.169.254/metadata/instance/",
    headers: { metadata: "true" },
    paths: {
      location: azure("compute/location"),
      "resource-group": azure("compute/resourceGroupName"),
      "scale-set": azure("compute/vmScaleSetName"),
      "vm-size": azure("compute/vmSize"),
      zone: azure("compute/zone"),
      "unique.id": azure("compute/vmId"),
      "unique.name": azure("compute/name"),
      "unique.local-ipv4": azure("network/interface/0/ipv4/ipAddress/0/privateIpAddress"),
      "unique.local-ipv6": azure("network/interface/0/ipv6/ipAddress/0/privateIpAddress"),
      "unique.public-ipv4": azure("network/interface/0/ipv4/ipAddress/0/publicIpAddress"),
      "unique.public-ipv6": azure("network/interface/0/ipv6/ipAddress/0/publicIpAddress"),
      "unique.mac": azure("network/interface/0/macAddress"),
    },
    more: async (read) =>
      recordsIn(parse(await read(azure("compute/tagsList", "json")))).map(({ name, value }) => [
        under("tag", String(name)),
        value,
      ]),
    link: ["azure", "unique.id"],
  },
  digitalocean: {
    address: "http://169.254.169.254/metadata/v1/",
    paths: {
      region: "region",
      "unique.id": "id",
      "unique.hostname": "hostname",
      "unique.mac": "interfaces/public/0/mac",
      "unique.private-ipv4": "interfaces/private/0/ipv4/address",
      "unique.private-ipv6": "interfaces/private/0/ipv6/address",
      "unique.public-ipv4": "interfaces/public/0/ipv4/address",
      "unique.public-ipv6": "interfaces/public/0/ipv6/address",
    },
    link: ["digitalocean", "unique.id"],
  },
  gce: {
    address: "http://169.254.169.254/computeMetadata/v1/instance/",
    headers: { "metadata-flavor": "Google" },
    paths: {
      "cpu-platform": "cpu-platform",
      "scheduling.automatic-restart": "scheduling/automatic-restart",
      "scheduling.on-host-maintenance": "scheduling/on-host-maintenance",
      "scheduling.preemptible": "scheduling/preemptible",
      "unique.hostname": "hostname",
      "unique.id": "id",
    },
    more: moreOfGce,
    link: ["gce", "unique.id"],
  },
};

/** `unique.platform.aws.mac` for `unique.mac` under `platform.aws`. */
export function under(prefix: string, name: string): string {
  return name.startsWith("unique.")
    ? `unique.${prefix}.${name.slice("unique.".length)}`
    : `${prefix}.${name}`;
}

async function moreOfGce(read: Read): Promise<Entry[]> {
  const whole = (path: string): Promise<unknown> => read(`${path}?recursive=true`).then(parse);
  const [type, zone, tags, custom, interfaces] = await Promise.all([
    read("machine-type"),
    read("zone"),
    whole("tags"),
    whole("attributes/"),
    whole("network-interfaces/"),
  ]);
  const lastStep = (path: unknown): string => String(path).slice(String(path).lastIndexOf("/") + 1);
  return [
    ["machine-type", lastStep(type)],
    ["zone", lastStep(zone)],
    ...(Array.isArray(tags) ? tags : []).map((tag): Entry => [under("tag", String(tag)), "true"]),
    ...Object.entries(isDictionary(custom) ? custom : {}).map(([key, value]): Entry => [
      under("attr", key),
      value,
    ]),
    ...recordsIn(interfaces).flatMap(({ network, ip, accessConfigs }): Entry[] => {
      const name = `network.${lastStep(network)}`;
      const external = recordsIn(accessConfigs).map(({ externalIp }, i): Entry => [
        `unique.${name}.external-ip.${i}`,
        externalIp,
      ]);
      return [[name, "true"], [`unique.${name}.ip`, ip], ...external];
    }),
  ];
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function recordsIn(list: unknown): Dictionary<unknown>[] {
  return Array.isArray(list) ? list.filter(isDictionary) : [];
}
