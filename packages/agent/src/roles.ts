// An agent's server and client, started as its configuration says.
import { join } from "node:path";
import type { AuditLog, Gateway, Introspection } from "@drover/api";
import { localFolder } from "@drover/archive";
import { type Clock, FEATURE_LEVEL, type Logger, toMillis, VERSION } from "@drover/base";
import { parseCoreRanges } from "@drover/model";
import type { Client, Host, TaskApiServer } from "@drover/client";
import type { Server } from "@drover/server";
import type { Doorkeeper } from "./access/doorkeeper.js";
import { aclOptionsOf } from "./acl/options.js";
import {
  addressesOf,
  type AgentConfig,
  driverSettingsOf,
  pluginProgramsOf,
  secretIn,
  templateSettingsOf,
  vaultOptionsOf,
} from "./config/index.js";
import type { MetricsOnDemand } from "./metrics/on-demand.js";
import { regionOptionsOf } from "./regions.js";
import type { AgentWorld } from "./system-world.js";

export interface Roles {
  readonly config: AgentConfig;
  readonly clock: Clock;
  readonly log: Logger;
  readonly server: Server | undefined;
  readonly client: Client | undefined;
  readonly gateway: Gateway;
  readonly doorkeeper: Doorkeeper;
  readonly introspection: Introspection;
  readonly metrics: MetricsOnDemand;
}

// Each role's code is loaded only by an agent that has it.

export async function startServerRole(
  world: AgentWorld,
  config: AgentConfig,
  audit: AuditLog | undefined,
): Promise<Server> {
  const { launchRaft } = await import("@drover/raft");
  const { Server: settings, DataDir } = config;
  const { bind, advertise, peers } = addressesOf(config);
  const self = {
    name: config.NodeName,
    region: config.Region,
    datacenter: config.Datacenter,
    raftAddress: advertise.serf,
    rpcAddress: advertise.rpc,
    build: VERSION,
    featureLevel: FEATURE_LEVEL,
  };
  const raftOptions = {
    self,
    bindAddress: bind.serf,
    folder: DataDir === "" ? undefined : join(DataDir, "server"),
    bootstrapExpect: settings.BootstrapExpect,
    join: {
      addresses: peers,
      intervalMs: toMillis(settings.ServerJoin.RetryInterval),
      maxAttempts: settings.ServerJoin.RetryMaxAttempts,
    },
    snapshotThreshold: settings.RaftSnapshotThreshold,
    trailingEntries: settings.RaftTrailingLogs,
    multiplier: settings.RaftMultiplier,
    protocol: settings.RaftProtocol,
    secret: secretIn(settings.EncryptKey),
  };
  world.log.info(
    { no_freelist_sync: settings.RaftBoltConfig.NoFreelistSync },
    "the Raft log syncs every write, whatever raft_boltdb says",
  );
  const heartbeats = {
    ttl: settings.MinHeartbeatTTL,
    mostPerSecond: settings.MaxHeartbeatsPerSecond,
    grace: settings.HeartbeatGrace,
    failoverTtl: settings.FailoverHeartbeatTTL,
  };
  const keyring = {
    rotationThreshold: settings.RootKeyRotationThreshold,
    gcThreshold: settings.RootKeyGCThreshold,
  };
  const retention = {
    Job: settings.JobGCThreshold,
    Evaluation: settings.EvalGCThreshold,
    BatchEvaluation: settings.BatchEvalGCThreshold,
    Deployment: settings.DeploymentGCThreshold,
    Node: settings.NodeGCThreshold,
  };
  const garbage = { jobInterval: settings.JobGCInterval, retention };
  const eventBufferSize = settings.EnableEventBroker ? settings.EventBufferSize : undefined;
  const { SnapshotSchedule: schedule } = settings;
  const snapshotSchedule = schedule
    ? {
        interval: schedule.Interval,
        retain: schedule.Retain,
        folder: localFolder(schedule.Folder || join(DataDir, "backups")),
      }
    : undefined;
  const { log, transport, logging } = world;
  const serverOptions = {
    self,
    bindAddress: bind.rpc,
    heartbeats,
    acl: aclOptionsOf(world, config),
    audit,
    introspection: world.introspection,
    autopilot: config.Autopilot,
    scheduler: config.Server.DefaultSchedulerConfig,
    snapshotSchedule,
    eventBufferSize,
    garbage,
    keyring,
    servesConsul: servesConsulOf(config),
    consulIdentities: { service: config.Consul?.ServiceIdentity, task: config.Consul?.TaskIdentity },
    checksConsulTokens: config.Consul?.AllowUnauthenticated === false,
    vault: vaultOptionsOf(config, process.env),
    regions: regionOptionsOf(config),
    oidcIssuer: settings.OIDCIssuer || undefined,
  };
  const attach = launchRaft(raftOptions, { log, transport, logSettings: logging.settings });
  const { startServer } = await import("@drover/server");
  return startServer(world, serverOptions, attach);
}

export async function openClientHost(
  world: AgentWorld,
  config: AgentConfig,
  dataDir: string,
  serveTaskApi: TaskApiServer,
): Promise<Host> {
  const { openHost } = await import("@drover/client");
  const { Client: settings } = config;
  return openHost(world, {
    dataDir,
    serveTaskApi,
    consul: world.consul,
    vault: world.vault,
    stateDir: settings.StateDir,
    allocDir: settings.AllocDir,
    hostVolumesDir: settings.HostVolumesDir,
    networkInterface: settings.NetworkInterface,
    hostNetworks: settings.HostNetworks.map(({ Name, CIDR, Interface, ReservedPorts }) => ({
      name: Name,
      cidr: CIDR,
      device: Interface,
      reservedPorts: ReservedPorts,
    })),
    reservableCores: reservableCoresOf(config),
    cpuTotalMhz: settings.CpuCompute,
    memoryTotalMiB: settings.MemoryMB,
    networks: {
      pluginFolders: settings.CNIPath.split(":").filter((folder) => folder !== ""),
      configFolder: settings.CNIConfigDir,
      bridge: {
        name: settings.BridgeNetworkName,
        subnets: [settings.BridgeNetworkSubnet, settings.BridgeNetworkSubnetIPv6].filter((one) => one !== ""),
        hasHairpin: settings.BridgeNetworkHairpinMode,
      },
      bindsWildcard: settings.BindWildcardDefaultHostNetwork && settings.HostNetworks.length === 0,
    },
    artifacts: settings.Artifact,
    ...driverSettingsOf(config),
    plugins: pluginProgramsOf(config),
    endPluginsOnClose: config.DevMode,
  });
}

export async function startClientRole(world: AgentWorld, config: AgentConfig, host: Host): Promise<Client> {
  const { startClient } = await import("@drover/client");
  const { Client: settings } = config;
  const { CPU, Cores, MemoryMB, DiskMB, ReservedPorts } = settings.Reserved;
  const { advertise, servers } = addressesOf(config);
  return startClient(world, host, {
    servers: config.Server.Enabled ? [advertise.rpc, ...servers] : servers,
    name: config.NodeName,
    region: config.Region,
    datacenter: config.Datacenter,
    nodeClass: settings.NodeClass,
    nodePool: settings.NodePool,
    meta: settings.Meta,
    httpAddress: advertise.http,
    hasHttps: config.TLSConfig.EnableHTTP,
    reserved: {
      cpuMhz: CPU,
      cores: parseCoreRanges(Cores),
      memoryMiB: MemoryMB,
      diskMiB: DiskMB,
      ports: ReservedPorts,
    },
    reservableCores: reservableCoresOf(config),
    hostVolumes: settings.HostVolumes,
    minDynamicPort: settings.MinDynamicPort,
    maxDynamicPort: settings.MaxDynamicPort,
    maxKillTimeout: settings.MaxKillTimeout,
    stopTasksOnExit: config.DevMode,
    disableRemoteExec: settings.DisableRemoteExec,
    expectsConsul: config.Consul !== null,
    takesServices: settings.NomadServiceDiscovery,
    publishes: {
      host: config.Telemetry.PublishNodeMetrics,
      tasks: config.Telemetry.PublishAllocationMetrics,
    },
    introspection: world.introspection,
    templates: templateSettingsOf(config),
    garbage: {
      interval: settings.GCInterval,
      maxAllocations: settings.GCMaxAllocs,
      diskPercent: settings.GCDiskUsageThreshold,
      inodePercent: settings.GCInodeUsageThreshold,
    },
  });
}

/** Whoever writes a `consul` block means the real one, even while it is down. */
function servesConsulOf({ Server: { ServeConsulServices: setting }, Consul }: AgentConfig): boolean | "auto" {
  return setting === "auto" && !Consul ? "auto" : setting === "true";
}

function reservableCoresOf({ Client: { ReservableCores } }: AgentConfig): number[] | undefined {
  return ReservableCores === "" ? undefined : parseCoreRanges(ReservableCores);
}
