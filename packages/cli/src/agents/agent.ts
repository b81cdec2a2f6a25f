import {
  type Agent,
  type AgentAddresses,
  type AgentConfig,
  INTEGRATION_FLAGS,
  type PlainFlags,
  loadAgentConfig,
  logSettingsOf,
  startAgent,
} from "@drover/agent";
import { createLogger, explain, LogControl, type Logger, untilAborted, VERSION } from "@drover/base";
import { defineCommand } from "../command-line/command.js";
import { type Flag, type Flags, lacking, repeated, setting, text, toggle } from "../command-line/flags.js";
import { properties } from "../terminal/layout.js";
import { bold, type Text } from "../terminal/text.js";
import { interruption } from "./interruption.js";

const settings = {
  server: toggle("Be a server."),
  client: toggle("Be a client."),
  "data-dir": text("path", "Where to keep state."),
  bind: text("address", "The address to listen on."),
  node: text("name", "This agent's name. Default: the host's."),
  region: text("name", "This agent's region. Default: global."),
  dc: text("name", "This agent's datacenter. Default: dc1."),
  "log-level": text("level", "trace, debug, info, warn or error."),
  "log-json": toggle("Log in JSON."),
  "bootstrap-expect": text("n", "Server: wait for this many servers before the first election."),
  join: repeated("address", "Server: another server to join."),
  "retry-join": repeated("address", "Server: the same as -join."),
  encrypt: text("key", "Server: the secret that all servers share."),
  servers: text("addresses", "Client: the servers' RPC addresses, with commas between."),
  "alloc-dir": text("path", "Client: where to keep allocations' files."),
  "state-dir": text("path", "Client: where to keep its own state."),
  "node-class": text("name", "Client: the node's class."),
  "node-pool": text("name", "Client: the node's pool."),
  meta: repeated("key=value", "Client: metadata for constraints."),
  "network-interface": text("name", "Client: the interface whose addresses tasks get."),
  "plugin-dir": text("path", "Client: the folder of plugins' programs."),
  "host-volumes-dir": text("path", "Client: where to make dynamic host volumes."),
  "acl-enabled": toggle("Hold every request to the ACLs."),
  "acl-replication-token": text("secret", "Server: a management token of the authoritative region."),
  // The configuration warns of these or refuses them, as it does their settings in a file.
  rejoin: toggle(""),
  "log-include-location": toggle(""),
  "network-speed": text("n", ""),
  "raft-protocol": text("n", ""),
  "retry-interval": text("duration", ""),
  "retry-max": text("n", ""),
  "consul-address": text(
    "address",
    "The Consul agent. Other -consul-* flags are named after their settings.",
  ),
  "vault-enabled": setting("Use Vault."),
  "vault-address": text("url", "Where Vault is. Other -vault-* flags are named after their settings."),
} satisfies { [F in keyof PlainFlags]-?: Flag<PlainFlags[F]> } & Flags;

const unlisted: object = Object.fromEntries<Flag<unknown>>([
  ...INTEGRATION_FLAGS.texts.map((name) => [name, text("value", "")] as const),
  ...INTEGRATION_FLAGS.switches.map((name) => [name, setting("")] as const),
]);

export const command = defineCommand({
  args: [],
  details:
    "SIGINT or SIGTERM stops it gracefully, and a second one at once. SIGHUP reloads its certificates and its log level.",
  flags: {
    dev: toggle("Be a server and a client on loopback, keeping nothing afterwards."),
    "dev-connect": toggle(
      "The same, but on every interface, as Connect's bridge needs. Anyone who reaches it can run jobs.",
    ),
    config: repeated(
      "path",
      "A configuration file, or a folder of them. Later ones win, and flags win over all.",
    ),
    ...unlisted,
    ...settings,
    ...lacking("dev-consul", "dev-vault", "eventlog", "eventlog-level"),
    ...lacking("preferred-address-family", "client-intro-token", "host-volume-plugin-dir"),
  },
  async run({ flags, terminal }) {
    const sources = {
      paths: flags.config,
      dev: flags.dev || flags["dev-connect"],
      isOpen: flags["dev-connect"],
      flags,
    };
    const { config, warnings } = loadAgentConfig(sources);
    const logSettings = logSettingsOf(config);
    const logging = new LogControl(logSettings);
    const log = (await createLogger(logging.settings)).child({ module: "agent" });
    for (const warning of warnings) log.warn(warning);

    const interrupted = interruption();
    // Whoever started a dev agent with a channel to it is its only user.
    if (flags.dev && process.connected)
      process.once("disconnect", () => process.kill(process.pid, "SIGTERM"));
    const starting = startAgent(config, logging);
    reloadOnHangUp(starting, () => loadAgentConfig(sources).config, log);
    const agent = await starting;
    // Whatever collects JSON logs expects nothing else among them.
    if (!logSettings.json) terminal.print(banner(config, agent));

    await Promise.race([agent.ended, untilAborted(interrupted)]);
    log.info("stopping");
    if (interrupted.reason === "SIGINT" ? config.LeaveOnInt : config.LeaveOnTerm) await agent.leave();
    await agent.stop();
    await agent.ended;
  },
});

/** One reload at a time, so that the last signal's files are those that stay. */
function reloadOnHangUp(starting: Promise<Agent>, read: () => AgentConfig, log: Logger): void {
  let reloading = Promise.resolve();
  process.on("SIGHUP", () => {
    log.info("reloading on SIGHUP");
    reloading = reloading
      .then(async () => (await starting).reload(read()))
      .catch((error: unknown) =>
        log.error({ problem: explain(error) }, "could not reload; nothing has changed"),
      );
  });
}

function banner(
  { NodeName, Region, Datacenter, Server, Client, TLSConfig }: AgentConfig,
  { addresses: { advertise, dns }, nodeId }: { addresses: AgentAddresses; nodeId: string | undefined },
): Text[] {
  const roles = [Server.Enabled && "server", Client.Enabled && "client"].filter(Boolean).join(" and ");
  const facts = properties([
    ["Name", `${NodeName} (region ${Region}, datacenter ${Datacenter})`],
    nodeId !== undefined && ["Node ID", nodeId],
    ["HTTP", `${TLSConfig.EnableHTTP ? "https" : "http"}://${advertise.http}`],
    Server.Enabled && ["RPC", advertise.rpc],
    Server.Enabled && ["Peers", advertise.serf],
    dns.length > 0 && ["DNS", dns.join(", ")],
  ]);
  return [bold(`==> drover v${VERSION} has started as a ${roles}`), ...facts.map((line) => `    ${line}`)];
}
