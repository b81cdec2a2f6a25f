import { clusterCommand } from "../cluster/cluster-command.js";
import { toggle, UsageError } from "../command-line/flags.js";

export const command = clusterCommand({
  args: ["[address]..."],
  details: "The agent that is asked must be a client.",
  flags: {
    servers: toggle("List the servers that it knows."),
    "update-servers": toggle("Give it these servers' RPC addresses to try."),
  },
  async run({ drover, terminal, flags, args: address }) {
    if (flags.servers === flags["update-servers"])
      throw new UsageError("Give either -servers or -update-servers.");
    if (flags.servers) return terminal.print(await drover.agent.servers());
    if (address.length === 0) throw new UsageError("-update-servers needs at least one address.");
    await drover.agent.setServers({ address });
    terminal.print("Updated server list");
  },
});
