import { isIP } from "node:net";
import { quote } from "@drover/base";
import {
  about,
  ALL_NODES_POOL,
  isNodePoolName,
  NODE_POOL_NAME_RULE,
  block,
  bool,
  int,
  many,
  one,
  parseCoreRanges,
  parsePortRanges,
  type Problem,
  string,
  stringMap,
  strings,
} from "@drover/model";
import { ArtifactLimits } from "./artifact.js";
import { absolutePath, internals, lacking, percentage, period, port } from "./kinds.js";
import { ClientJoin, dialable } from "./network.js";
import { TemplateSettings } from "./template.js";

/** What the machine keeps for itself. */
const Reserved = block("reserved", {
  CPU: int({ min: 0 }),
  MemoryMB: int({ min: 0 }).hcl("memory"),
  DiskMB: int({ min: 0 }).hcl("disk"),
  ReservedPorts: string(),
  Cores: string(),
}).check(keepsPorts, ({ Cores }) => listsCores("Cores", Cores));

/** Addresses that a job's ports can ask for by name. */
const HostNetwork = block("host_network", {
  Name: string().label(),
  CIDR: string(),
  Interface: string(),
  ReservedPorts: string(),
}).check(keepsPorts, function* ({ CIDR, Interface }) {
  if (CIDR === "" && Interface === "") yield "A host network needs a cidr, an interface or both.";
  if (CIDR !== "" && familyOfRange(CIDR) === 0)
    yield about("CIDR", `${quote(CIDR)} is not a range of addresses, such as "10.0.0.0/8".`);
});

/** 4 or 6, or 0 if it is not a range. */
function familyOfRange(text: string): number {
  const [, base = "", bits] = /^([^%]*)\/(\d+)$/.exec(text) ?? [];
  return Number(bits) <= (isIP(base) === 4 ? 32 : 128) ? isIP(base) : 0;
}

const HostVolume = block("host_volume", {
  Name: string().label(),
  Path: string().required(),
  ReadOnly: bool(),
}).check(({ Path }) => absolutePath("Path", Path));

function* keepsPorts({ ReservedPorts }: { ReservedPorts: string }): Iterable<Problem> {
  if (!parsePortRanges(ReservedPorts))
    yield about(
      "ReservedPorts",
      `${quote(ReservedPorts)} is not a list of ports, such as "22,80,8500-8600".`,
    );
}

function* listsCores(key: string, text: string): Iterable<Problem> {
  if (!parseCoreRanges(text)) yield about(key, `${quote(text)} is not a list of cores, such as "0-3,8".`);
}

/** It applies when the agent leaves, under `leave_on_interrupt` or `leave_on_terminate`. */
const DrainOnShutdown = block("drain_on_shutdown", {
  Deadline: period().default("1h"),
  Force: bool(),
  IgnoreSystemJobs: bool(),
});

export const Client = block("client", {
  Enabled: bool(),
  Servers: strings().accumulates(),
  ServerJoin: one(ClientJoin).default({}),
  /** These three are empty for their usual places under the data folder. */
  StateDir: string(),
  AllocDir: string(),
  HostVolumesDir: string(),

  NodeClass: string(),
  NodePool: string().default("default"),
  Meta: stringMap(),
  Options: stringMap(),

  /** These three are detected when they are zero. */
  NetworkInterface: string(),
  CpuCompute: int({ min: 0 }).hcl("cpu_total_compute"),
  MemoryMB: int({ min: 0 }).hcl("memory_total_mb"),
  Reserved: one(Reserved).default({}),
  ReservableCores: string(),
  HostNetworks: many(HostNetwork),
  MinDynamicPort: port().default(20_000),
  MaxDynamicPort: port().default(32_000),
  MaxKillTimeout: period().default("30s"),
  Drain: one(DrainOnShutdown),
  HostVolumes: many(HostVolume),
  /** Folders, with colons between. */
  CNIPath: string().default("/opt/cni/bin:/usr/lib/cni:/usr/libexec/cni"),
  CNIConfigDir: string().default("/opt/cni/config"),
  BridgeNetworkName: string().default("nomad"),
  BridgeNetworkSubnet: string().default("172.26.64.0/20"),
  BridgeNetworkSubnetIPv6: string().hcl("bridge_network_subnet_ipv6"),
  BridgeNetworkHairpinMode: bool(),
  BindWildcardDefaultHostNetwork: bool().default(true),
  CgroupParent: string(),
  /** From the host's folders to where an `exec` task sees them. */
  ChrootEnv: stringMap(),
  Artifact: one(ArtifactLimits).default({}),
  TemplateConfig: one(TemplateSettings).default({}),
  DisableRemoteExec: bool(),
  NomadServiceDiscovery: bool().default(true),
  GCInterval: period().default("1m"),
  GCMaxAllocs: int({ min: 0 }).default(50).zeroMeansUnset(),
  GCDiskUsageThreshold: percentage().default(80),
  GCInodeUsageThreshold: percentage().default(70),

  NoHostUUID: bool().refused().unless(true).because("A node's ID is always random."),
  ...internals(
    "client_max_port",
    "client_min_port",
    "cpu_disable_dmidecode",
    "fingerprint",
    "gc_parallel_destroys",
    "network_speed",
  ),
  ...lacking(
    "Use reserved to offer less of the machine.",
    "disk_free_mb",
    "disk_total_mb",
    "node_max_allocs",
  ),
  ...lacking("No driver here makes users for its tasks.", "alloc_mounts_dir", "users"),
  ...lacking("The one kind of dynamic host volume is mkdir.", "host_volume_plugin_dir"),
  ...lacking("A node's host volumes stay until they are deleted.", "gc_volumes_on_node_gc"),
  ...lacking("Ports are given on an IPv4 address first.", "preferred_address_family"),
}).check(
  function* ({ Servers, StateDir, AllocDir, HostVolumesDir, NodePool, ReservableCores }) {
    yield* listsCores("ReservableCores", ReservableCores);
    yield* dialable({ Servers });
    yield* absolutePath("StateDir", StateDir);
    yield* absolutePath("AllocDir", AllocDir);
    yield* absolutePath("HostVolumesDir", HostVolumesDir);
    if (NodePool === ALL_NODES_POOL)
      yield about("NodePool", 'Every node is in the pool "all", so it cannot be chosen.');
    if (!isNodePoolName(NodePool)) yield about("NodePool", NODE_POOL_NAME_RULE);
  },
  function* hasUsableBridge({
    BridgeNetworkName: name,
    BridgeNetworkSubnet: v4,
    BridgeNetworkSubnetIPv6: v6,
  }) {
    if (!/^\w[\w.-]{0,14}$/.test(name))
      yield about("BridgeNetworkName", "A bridge's name has up to 15 letters, digits, dots and dashes.");
    if (familyOfRange(v4) !== 4)
      yield about(
        "BridgeNetworkSubnet",
        `${quote(v4)} is not a range of IPv4 addresses, such as "172.26.64.0/20".`,
      );
    if (v6 !== "" && familyOfRange(v6) !== 6)
      yield about(
        "BridgeNetworkSubnetIPv6",
        `${quote(v6)} is not a range of IPv6 addresses, such as "fd00:a110:c8::/80".`,
      );
  },
);
