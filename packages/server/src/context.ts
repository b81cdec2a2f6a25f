import type { Compression } from "@drover/archive";
import type { AuditLog, Introspection } from "@drover/api";
import type { Duration, Meter, World } from "@drover/base";
import type { Consul } from "@drover/consul";
import type { ReplicatedState, Retention, Verdict } from "@drover/fsm";
import type { Autopilot, SchedulerConfig } from "@drover/model";
import type { Raft, RaftOptions } from "@drover/raft";
import type { Network } from "@drover/rpc";
import type { Vault } from "@drover/vault";
import type { Guard } from "./access/guard.js";
import type { AclOptions } from "./acl/options.js";
import type { SnapshotSchedule } from "./backups/schedule.js";
import type { ConsulIdentities } from "./consul/implied.js";
import type { Keyring } from "./keyring/keyring.js";
import type { Rsa } from "./keyring/rsa.js";
import type { Renderings } from "./operations/renderings.js";
import type { Federation, RegionOptions } from "./regions/federation.js";
import type { SendErrand } from "./sessions/errands.js";
import type { VaultOptions } from "./vault/options.js";
import type { OwnVaultToken } from "./vault/own-token.js";

export interface ServerWorld extends World {
  readonly network: Network;
  readonly compression: Compression;
  readonly consul?: Consul;
  /** Undefined unless it is enabled. */
  readonly vault?: Vault | undefined;
  /** By default, the real one. */
  readonly rsa?: Rsa;
}

export interface ServerOptions {
  readonly self: RaftOptions["self"];
  /** `host:port` to listen on for clients, forwarded operations and plans. */
  readonly bindAddress: string;
  readonly heartbeats: {
    /** How long a node's lease lasts, at least. It is renewed half way. */
    readonly ttl: Duration;
    /** Leases are made longer, so that all nodes together renew no more often. Without it, they never are. */
    readonly mostPerSecond?: number;
    /** How much longer a silent node is waited for. */
    readonly grace: Duration;
    /** How long nodes have to find a new leader. */
    readonly failoverTtl: Duration;
  };
  /** Without it, ACLs are off. */
  readonly acl?: AclOptions | undefined;
  readonly audit?: AuditLog | undefined;
  readonly introspection?: Introspection;
  readonly snapshotSchedule?: SnapshotSchedule | undefined;
  /** How many entries' events can be replayed. Without it, there is no event stream. */
  readonly eventBufferSize?: number | undefined;
  /** These two hold until an operator sets them by the API. */
  readonly autopilot: Autopilot;
  readonly scheduler: SchedulerConfig;
  readonly garbage: {
    /** How often jobs are collected. */
    readonly jobInterval: Duration;
    readonly retention: Retention;
  };
  /** Whether the native catalogue takes what jobs mean for Consul. With "auto", while no node has Consul. */
  readonly servesConsul?: boolean | "auto";
  readonly consulIdentities?: ConsulIdentities;
  /** Whether a job that uses Consul must come with a token that has the same rights. */
  readonly checksConsulTokens?: boolean;
  /** Without it, jobs cannot use Vault. */
  readonly vault?: VaultOptions | undefined;
  /** The `iss` of workloads' tokens. Without it there is no OIDC discovery. */
  readonly oidcIssuer?: string | undefined;
  /** Without them, it greets no other region. */
  readonly regions?: RegionOptions | undefined;
  readonly keyring: {
    /** The age at which the active data key is replaced. */
    readonly rotationThreshold: Duration;
    /** How long a replaced key is kept at least, even if nothing uses it. */
    readonly gcThreshold: Duration;
  };
}

/** What every part of a server is given. */
export interface ServerContext extends ServerWorld {
  readonly options: ServerOptions;
  readonly state: ReplicatedState;
  readonly raft: Raft<Verdict>;
  readonly keyring: Keyring;
  readonly guard: Guard;
  readonly renderings: Renderings;
  readonly federation: Federation;
  readonly meter: Meter;
  readonly sendErrand: SendErrand;
  /** Undefined unless it is configured with one. */
  readonly vaultToken?: OwnVaultToken | undefined;
}
