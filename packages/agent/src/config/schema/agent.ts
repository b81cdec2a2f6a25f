// An agent's configuration, under the names that /v1/agent/self shows. The rules here judge one file by
// itself; what only shows once files are merged is in `review.ts`.
import { lookUp, type LogSettings, quote } from "@drover/base";
import {
  about,
  Autopilot,
  block,
  bool,
  type Infer,
  many,
  one,
  string,
  stringMap,
  strings,
  type Written,
} from "@drover/model";
import { Acl } from "./acl.js";
import { Audit } from "./audit.js";
import { Client } from "./client.js";
import { Consul } from "./consul.js";
import { Dns } from "./dns.js";
import { absolutePath, internals, lacking } from "./kinds.js";
import { Limits } from "./limits.js";
import { Addresses, Advertise, bindable, Ports } from "./network.js";
import { Plugin } from "./plugins.js";
import { Server } from "./server.js";
import { Ui } from "./ui.js";
import { Telemetry } from "./telemetry.js";
import { Tls } from "./tls.js";
import { Vault } from "./vault.js";

const LOG_LEVELS = {
  TRACE: "trace",
  DEBUG: "debug",
  INFO: "info",
  WARN: "warn",
  ERROR: "error",
  OFF: "silent",
} as const;

const NEVER_CALLS_HOME = "It never checks for updates.";

export const AgentConfig = block("agent", {
  Region: string().default("global"),
  Datacenter: string().default("dc1"),
  NodeName: string().hcl("name"),
  /** Empty only in dev mode, whose data is thrown away. */
  DataDir: string(),
  /** By default, `plugins` in the data folder. */
  PluginDir: string(),
  LogLevel: string().default("INFO"),
  LogJson: bool(),
  DevMode: bool().hcl(false),
  Files: strings().hcl(false),

  BindAddr: string().default("0.0.0.0"),
  Ports: one(Ports).default({}),
  Addresses: one(Addresses).default({}),
  AdvertiseAddrs: one(Advertise).default({}),

  Server: one(Server).default({}),
  Client: one(Client).default({}),
  DNS: one(Dns),
  Plugins: many(Plugin),
  Autopilot: one(Autopilot).default({}),
  /** Whether a server that gets the signal gives up its membership before it stops. */
  LeaveOnInt: bool().hcl("leave_on_interrupt"),
  LeaveOnTerm: bool().hcl("leave_on_terminate"),

  ACL: one(Acl).default({}),
  Audit: one(Audit).default({}),
  /** Web pages from these may change things, besides the agent's own. */
  HTTPAllowedOrigins: strings(),
  HTTPAPIResponseHeaders: stringMap().hcl("http_api_response_headers"),
  TLSConfig: one(Tls).default({}),
  Limits: one(Limits).default({}),
  Telemetry: one(Telemetry).default({}),
  UI: one(Ui).default({}),
  Consul: one(Consul),
  Vault: one(Vault),
  DisableUpdateCheck: bool().ignored().unless(true).because(NEVER_CALLS_HOME),
  DisableAnonymousSignature: bool().ignored().unless(true).because(NEVER_CALLS_HOME),
  /** Without ACLs to say who may, it opens profiles and the host's report to anyone. */
  EnableDebug: bool(),
  ...internals("log_include_location", "reporting", "rpc"),
  ...lacking("Jobs would not be held to its policies.", "sentinel"),
  ...lacking("The root key is always a file in data_dir.", "keyring"),
  ...lacking(
    "Logs go to standard output.",
    "enable_syslog",
    "eventlog",
    "log_file",
    "log_rotate_bytes",
    "log_rotate_duration",
    "log_rotate_max_files",
    "syslog_facility",
  ),
}).check(function* ({
  Region,
  Datacenter,
  DataDir,
  PluginDir,
  BindAddr,
  LogLevel,
  HTTPAllowedOrigins,
  HTTPAPIResponseHeaders,
}) {
  for (const [name, value] of Object.entries(HTTPAPIResponseHeaders))
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~]/.test(value))
      yield about("HTTPAPIResponseHeaders", `${quote(name)} and its value make no header of HTTP.`);
  yield* absolutePath("DataDir", DataDir);
  yield* absolutePath("PluginDir", PluginDir);
  yield* bindable("BindAddr", BindAddr);
  for (const origin of HTTPAllowedOrigins)
    if (!URL.canParse(origin) || new URL(origin).origin !== origin.replace(/\/$/, "").toLowerCase())
      yield about(
        "HTTPAllowedOrigins",
        `${quote(origin)} is not an origin, such as "https://ops.example.com".`,
      );
  if (Region.includes("\0")) yield about("Region", "A region's name cannot have null characters.");
  if (/[*\0]/.test(Datacenter))
    yield about("Datacenter", 'A datacenter\'s name cannot have "*" or null characters.');
  if (!levelNamed(LogLevel))
    yield about(
      "LogLevel",
      `${quote(LogLevel)} is not a log level: use one of ${Object.keys(LOG_LEVELS).join(", ")}.`,
    );
});
export type AgentConfig = Infer<typeof AgentConfig>;
export type WrittenConfig = Written<typeof AgentConfig>;

export function logSettingsOf({ LogLevel, LogJson }: AgentConfig): LogSettings {
  return { level: levelNamed(LogLevel) ?? "info", json: LogJson };
}

function levelNamed(name: string): LogSettings["level"] | undefined {
  return lookUp(LOG_LEVELS, name.toUpperCase());
}
