import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { properties, section, tableOf } from "../terminal/layout.js";
import { serverNamed } from "./servers.js";

const NOT_SAFE = 2;

export const command = clusterCommand({
  args: ["[server]"],
  details:
    "Given a server, it says only whether the cluster would serve on without it, and exits with 2 if not.",
  flags: formatFlags,
  async run({ drover, terminal, flags, args: [name] }) {
    const status = await drover.upgrade.status();
    if (name !== undefined) {
      const server = serverNamed(status, name);
      if (flags.json) terminal.printJson(server);
      else if (server.SafeToStop) terminal.print(`It is safe to stop ${server.Name}.`);
      else
        terminal.print(`It is not safe to stop ${server.Name}: no majority of the voters would be healthy.`);
      return server.SafeToStop ? 0 : NOT_SAFE;
    }
    if (flags.json) return terminal.printJson(status);
    const servers = tableOf(status.Servers, [
      ["Name", (server) => server.Name],
      ["Version", (server) => server.Version],
      ["Supports Level", (server) => server.FeatureLevel],
      ["Role", ({ Leader, Voter }) => (Leader ? "leader" : Voter ? "voter" : "learner")],
      ["Healthy", (server) => server.Healthy],
      ["Safe To Stop", (server) => server.SafeToStop],
    ]);
    const clients = tableOf(status.Clients, [
      ["Version", (build) => build.Version],
      ["Supports Level", (build) => build.FeatureLevel],
      ["Nodes", (build) => build.Count],
    ]);
    return terminal.print([
      ...properties([
        ["Feature Level", `${status.Level}${status.IsHeld ? " (held)" : ""}`],
        ["Next", status.Next],
      ]),
      ...section("Servers", servers),
      ...section("Clients", status.Clients.length > 0 ? clients : []),
    ]);
  },
});
