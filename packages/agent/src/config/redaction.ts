// What may be shown of a configuration.
import { type Dictionary, mapValues } from "@drover/base";
import type { AgentConfig } from "./schema/agent.js";
import { isBuiltIn } from "./schema/plugins.js";

const REDACTED = "<redacted>";
const QUOTED_LINE = /^ +\d+ \| .*$/gm;
const SECRET_SETTING = /((?:token|auth\b|encrypt|password|secret)[\w-]*"?\s*[=:]\s*"?)([^"\s]*)/gi;

export function withoutSecrets(config: AgentConfig): AgentConfig {
  const { ACL, Server, DNS, Consul, Vault, Plugins } = config;
  return {
    ...config,
    Server: { ...Server, EncryptKey: Server.EncryptKey && REDACTED },
    ACL: { ...ACL, ReplicationToken: ACL.ReplicationToken && REDACTED },
    DNS: DNS && { ...DNS, Token: DNS.Token && REDACTED },
    Consul: Consul && { ...Consul, Token: Consul.Token && REDACTED, Auth: Consul.Auth && REDACTED },
    Vault: Vault && { ...Vault, Token: Vault.Token && REDACTED },
    // Only a plugin's own program knows which of its settings are secret.
    Plugins: Plugins.map(({ Name, Args, Config }) =>
      isBuiltIn(Name)
        ? { Name, Args, Config: Config && withoutLoggingOptions(Config) }
        : { Name, Args: Args.map(hide), Config: mapValues(Config ?? {}, hide) },
    ),
  };
}

/** For an error that quotes lines of a file. They keep their length, so that the marks under them still fit. */
export function maskSecrets(message: string): string {
  return message.replace(QUOTED_LINE, (line) =>
    line.replace(SECRET_SETTING, (_, name: string, value: string) => name + "*".repeat(value.length)),
  );
}

/** Docker's log drivers take their credentials there. */
function withoutLoggingOptions(settings: Dictionary<unknown>): Dictionary<unknown> {
  return mapValues(settings, (value, key) => (key === "logging" ? REDACTED : value));
}

function hide(): string {
  return REDACTED;
}
