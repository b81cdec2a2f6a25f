import type { Dictionary } from "@drover/base";

export interface ServerMember {
  /** As in `name.region`. */
  readonly Name: string;
  readonly Addr: string;
  readonly Port: number;
  readonly Status: "alive" | "failed" | "left";
  /** `id`, `region`, `dc`, `rpc_addr`, `port`, `build`, `feature_level` and so on. */
  readonly Tags: Dictionary<string>;
}

export interface ServerMembers {
  /** Of the server that answered. */
  readonly ServerName: string;
  readonly ServerRegion: string;
  readonly ServerDC: string;
  readonly Members: readonly ServerMember[];
}

export interface AgentSelf {
  readonly config: Dictionary<unknown>;
  readonly member: ServerMember | null;
  /** By section, such as `raft` or `client`. */
  readonly stats: Dictionary<Dictionary<string>>;
}

export interface Health {
  readonly ok: boolean;
  readonly message: string;
}

/** For each role that the agent has. The status is 500 unless all are ok. */
export interface AgentHealth {
  readonly server?: Health;
  readonly client?: Health;
}

export interface HostData {
  readonly OS: string;
  readonly Network: readonly Dictionary<string>[];
  readonly ResolvConf: string;
  readonly Hosts: string;
  /** Most values are hidden. */
  readonly Environment: Dictionary<string>;
  readonly Disk: Dictionary<{ readonly DiskMB: number; readonly UsedMB: number }>;
}

/** Nomad gives the data bare for the agent that is asked, and wrapped for any other. This fits both. */
export interface HostReport extends HostData {
  readonly AgentID: string;
  readonly HostData: HostData;
}
