import { clusterCommand } from "../cluster/cluster-command.js";
import { type Flag, choice, text, toggle } from "../command-line/flags.js";
import { chooseNode } from "../nodes/choose.js";

const levels = choice(
  ["trace", "debug", "info", "warn", "error"],
  "The lowest level to show, whatever the agent's own is.",
);

export const logLevelFlag: Flag<(typeof levels)["initial"]> = {
  ...levels,
  read: (given, name, soFar) => levels.read(given.toLowerCase(), name, soFar),
};

export const command = clusterCommand({
  args: [],
  details: "That is the agent that is asked, unless a node or a server is named.",
  flags: {
    "log-level": logLevelFlag,
    "node-id": text("id", "A client's node."),
    "server-id": text("name", 'A server\'s name or ID, or "leader".'),
    json: toggle("Print each line as JSON."),
    "log-include-location": toggle(""),
  },
  async run({ drover, terminal, flags }) {
    const node_id = flags["node-id"] && (await chooseNode(drover, flags["node-id"], { self: false }));
    const lines = drover.agent.monitor({
      node_id,
      server_id: flags["server-id"],
      log_level: flags["log-level"],
      log_json: flags.json,
    });
    await terminal.copy(lines);
  },
});
