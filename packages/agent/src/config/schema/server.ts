import { millis, seconds } from "@drover/base";
import {
  about,
  block,
  bool,
  duration,
  int,
  one,
  oneOf,
  SchedulerConfig,
  string,
  strings,
  unsupported,
} from "@drover/model";
import { absolutePath, internals, lacking, period } from "./kinds.js";
import { dialable, ServerJoin } from "./network.js";

const SnapshotSchedule = block("snapshot_schedule", {
  Interval: duration({ min: seconds(1) }).default("1h"),
  Retain: int({ min: 1 }).default(24),
  /** By default, `backups` in data_dir. */
  Folder: string(),
}).check(({ Folder }) => absolutePath("Folder", Folder));

const SECRET_BYTES = [16, 24, 32];

const RaftBolt = block("raft_boltdb", { NoFreelistSync: bool() });

export const Server = block("server", {
  Enabled: bool(),
  /** How many servers form a new cluster. 0 waits to be let into an existing one. */
  BootstrapExpect: int({ min: 0 }),
  /** Whose ACLs, namespaces and node pools this region copies. */
  AuthoritativeRegion: string(),
  ServerJoin: one(ServerJoin).default({}),
  // The older places for the lists of `server_join`.
  RetryJoin: strings().accumulates(),
  StartJoin: strings().accumulates(),

  MinHeartbeatTTL: period().default("10s"),
  HeartbeatGrace: period().default("10s"),
  /** Of all nodes together. Their leases grow to keep within it. */
  MaxHeartbeatsPerSecond: int({ min: 1 }).default(500),
  /** How long nodes have to find a new leader. */
  FailoverHeartbeatTTL: period().default("5m"),

  JobGCInterval: duration({ min: millis(10) }).default("5m"),
  JobGCThreshold: duration().default("4h"),
  EvalGCThreshold: duration().default("1h"),
  BatchEvalGCThreshold: duration().default("24h"),
  DeploymentGCThreshold: duration().default("1h"),
  NodeGCThreshold: duration().default("24h"),
  ACLTokenGCThreshold: duration().default("1h"),

  RootKeyRotationThreshold: duration({ min: seconds(1) }).default("720h"),
  RootKeyGCThreshold: period().default("1h"),
  /** The URL at which others reach `/.well-known`. */
  OIDCIssuer: string(),

  EnableEventBroker: bool().default(true),
  /** How many log entries' events can be replayed. */
  EventBufferSize: int({ min: 0 }).default(100),

  /** The native catalogue takes the services and templates that jobs mean for Consul. With "auto", if there is none. */
  ServeConsulServices: oneOf("true", "false", "auto").default("false"),

  SnapshotSchedule: one(SnapshotSchedule),
  DefaultSchedulerConfig: one(SchedulerConfig).default({}),

  RaftSnapshotThreshold: int({ min: 1 }).default(8192),
  RaftTrailingLogs: int({ min: 0 }).default(10_240),
  RaftProtocol: int({ min: 2, max: 3 }).default(3),
  RaftMultiplier: int({ min: 1, max: 10 }).default(1),
  RaftBoltConfig: one(RaftBolt).default({}),
  /** In base64. */
  EncryptKey: string().hcl("encrypt"),
  RejoinAfterLeave: bool().ignored().unless(true).because("A server that is started again always rejoins."),

  ...internals(
    "csi_plugin_gc_threshold",
    "csi_volume_claim_gc_interval",
    "csi_volume_claim_gc_threshold",
    "deploy_query_rate_limit",
    "license_path",
    "num_schedulers",
    "plan_rejection_tracker",
    "protocol_version",
    "raft_snapshot_interval",
    "root_key_gc_interval",
    "search",
    "start_timeout",
  ),
  data_dir: unsupported().because("A server keeps its data under the agent's data_dir."),
  ...lacking("Any client that reaches a server may join.", "client_introduction"),
  ...lacking(
    "Every healthy server becomes a voter.",
    "non_voting_server",
    "redundancy_zone",
    "upgrade_version",
  ),
  ...lacking("The leader schedules every type of job.", "enabled_schedulers"),
  ...lacking(
    "The limits on jobs are fixed.",
    "job_default_priority",
    "job_max_count",
    "job_max_priority",
    "job_max_source_size",
    "job_tracked_versions",
  ),
}).check(function* ({ RetryJoin, StartJoin, EncryptKey, OIDCIssuer }) {
  if (OIDCIssuer !== "" && !(/^https?:\/\/[^?#\s]+$/.test(OIDCIssuer) && URL.canParse(OIDCIssuer)))
    yield about(
      "OIDCIssuer",
      'oidc_issuer must be a URL with no query, such as "https://drover.example.com".',
    );
  yield* dialable({ RetryJoin, StartJoin });
  const secret = secretIn(EncryptKey);
  if (secret && !(SECRET_BYTES.includes(secret.length) && secret.toString("base64") === EncryptKey.trim()))
    yield about(
      "EncryptKey",
      'It must be 16, 24 or 32 bytes in base64, as from "operator gossip keyring generate".',
    );
});

export function secretIn(encryptKey: string): Buffer | undefined {
  return encryptKey === "" ? undefined : Buffer.from(encryptKey, "base64");
}
