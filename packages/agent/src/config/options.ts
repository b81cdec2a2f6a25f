// `client.options`, Nomad's map of loose settings, and the two ways of turning raw_exec on.
import { closest, lookUp, quote } from "@drover/base";
import { parseRawExecSettings, type Problem } from "@drover/model";
import type { AgentConfig } from "./schema/agent.js";
import { RAW_EXEC } from "./schema/plugins.js";

const ENABLE_RAW_EXEC = "driver.raw_exec.enable";

const HONOURED = [
  ENABLE_RAW_EXEC,
  "env.denylist",
  "env.blacklist",
  "user.denylist",
  "user.blacklist",
  "user.checked_drivers",
  ...["driver", "fingerprint"].flatMap((kind) =>
    ["allowlist", "denylist", "whitelist", "blacklist"].map((list) => `${kind}.${list}`),
  ),
];

export function isRawExecEnabled({ Plugins, Client, DevMode }: AgentConfig): boolean {
  const plugin = Plugins.find(({ Name }) => Name === RAW_EXEC);
  const enabled = lookUp(plugin?.Config, "enabled") ?? lookUp(Client.Options, ENABLE_RAW_EXEC) ?? DevMode;
  return parseRawExecSettings({ enabled }).record?.enabled ?? false;
}

/** Many options restrict what tasks may do, and a misspelt one may be such an option: so all others are refused. */
export function* optionsAreHonoured({ Client: { Options } }: AgentConfig): Iterable<Problem> {
  for (const [key, value] of Object.entries(Options)) {
    const path = ["Client", "Options", key];
    if (key === ENABLE_RAW_EXEC && !parseRawExecSettings({ enabled: value }).record)
      yield { path, message: `${key} must be true or false, not ${quote(value)}.` };
    if (HONOURED.includes(key)) continue;
    const meant = closest(key, HONOURED);
    const hint = meant ? ` Did you mean ${quote(meant)}?` : "";
    yield { path, message: `Option ${quote(key)} is not supported by this version of drover.${hint}` };
  }
}
