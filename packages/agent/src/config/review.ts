// What shows only once every file and flag is merged: what is missing, contradictory or unwise.
import { parseAddress } from "@drover/base";
import type { Problem } from "@drover/model";
import { addressesOf, type Listener } from "./addresses.js";
import { optionsAreHonoured } from "./options.js";
import { pluginsAreInstalled, programsAreConfigured } from "./plugins.js";
import type { AgentConfig } from "./schema/agent.js";
import { isWildcard } from "./schema/network.js";
import { tlsIsComplete, tlsIsStrict } from "./schema/tls.js";

type Rule = (config: AgentConfig) => Iterable<Problem>;

const at = (path: string, message: string): Problem => ({ path: path.split("."), message });

const MUST: readonly Rule[] = [
  function* haveARole({ Server, Client }) {
    if (!Server.Enabled && !Client.Enabled) {
      const how = "Pass -server, -client or -dev, or set enabled = true in a server or client block.";
      yield at("Server.Enabled", `The agent is neither a server nor a client. ${how}`);
    }
  },
  function* haveADataFolder({ DataDir, DevMode, Server, Client }) {
    const isNeeded = Server.Enabled || (Client.Enabled && !(Client.StateDir && Client.AllocDir));
    if (isNeeded && DataDir === "" && !DevMode)
      yield at("DataDir", "The agent needs a folder for its data. Set data_dir, or pass -data-dir.");
  },
  function* haveABackupFolder({ DataDir, Server: { SnapshotSchedule: schedule } }) {
    if (schedule?.Folder === "" && DataDir === "")
      yield at("Server.SnapshotSchedule", "Scheduled snapshots need a folder. Set folder here, or data_dir.");
  },
  function* knowAServer(config) {
    if (config.Consul?.ClientAutoJoin) return;
    if (config.Client.Enabled && !config.Server.Enabled && addressesOf(config).servers.length === 0)
      yield at(
        "Client.Enabled",
        "The client has no server to call. Set servers in the client block, or pass -servers.",
      );
  },
  function* haveDynamicPorts({ Client: { MinDynamicPort: min, MaxDynamicPort: max } }) {
    if (min > max) yield at("Client", `min_dynamic_port (${min}) is above max_dynamic_port (${max}).`);
  },
  function* listenApart(config) {
    const { Ports, Addresses } = config;
    const listeners = listenersOf(config);
    for (const [i, a] of listeners.entries()) {
      for (const b of listeners.slice(i + 1)) {
        const overlap = Addresses[a] === Addresses[b] || isWildcard(Addresses[a]) || isWildcard(Addresses[b]);
        if (overlap && Ports[a] === Ports[b])
          yield at("Ports", `${a.toLowerCase()} and ${b.toLowerCase()} cannot share port ${Ports[a]}.`);
      }
    }
  },
  function* beReachable(config) {
    const unreachable = listenersOf(config).filter((listener) =>
      isWildcard(parseAddress(config.AdvertiseAddrs[listener], 0).host),
    );
    if (unreachable.length === 0) return;
    const how = `Set bind_addr, or set ${unreachable.join(", ").toLowerCase()} in an advertise block.`;
    yield at("BindAddr", `This machine has no private address to advertise. ${how}`);
  },
  optionsAreHonoured,
  pluginsAreInstalled,
  tlsIsComplete,
];

const SHOULD: readonly Rule[] = [
  function* haveAnOddQuorum({ Server: { Enabled, BootstrapExpect: count } }) {
    if (Enabled && count > 0 && count % 2 === 0)
      yield at(
        "Server.BootstrapExpect",
        `${count} servers survive no more failures than ${count - 1}. Use an odd number.`,
      );
  },
  function* beAbleToFormACluster(config) {
    const { Enabled, BootstrapExpect } = config.Server;
    if (config.Consul?.ServerAutoJoin) return;
    if (Enabled && BootstrapExpect !== 1 && addressesOf(config).peers.length === 0) {
      const how = "Set retry_join, or bootstrap_expect = 1 for a cluster of one.";
      yield at("Server.Enabled", `This server knows no other, and will wait for "server join". ${how}`);
    }
  },
  function* useTodaysProtocol({ Server }) {
    if (Server.RaftProtocol === 2)
      yield at("Server.RaftProtocol", "Version 2 is deprecated, and behaves as 3.");
  },
  function* joinOnlyAsAServer(config) {
    if (!config.Server.Enabled && addressesOf(config).peers.length > 0)
      yield at(
        "Server",
        "This agent is not a server, so it joins none. A client finds its servers through servers.",
      );
  },
  programsAreConfigured,
  tlsIsStrict,
];

export function review(config: AgentConfig): { problems: Problem[]; warnings: Problem[] } {
  const findings = (rules: readonly Rule[]): Problem[] => rules.flatMap((rule) => [...rule(config)]);
  return { problems: findings(MUST), warnings: findings(SHOULD) };
}

function listenersOf({ Server, Client }: AgentConfig): Listener[] {
  return Server.Enabled ? ["HTTP", "RPC", "Serf"] : Client.Enabled ? ["HTTP"] : [];
}
