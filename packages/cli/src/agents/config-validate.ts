import { loadAgentConfig } from "@drover/agent";
import { defineCommand } from "../command-line/command.js";

export const command = defineCommand({
  args: ["<path>..."],
  details:
    "Files and folders are merged in order, and judged as an agent on this machine would judge them. None is started.",
  flags: {},
  run({ terminal, args: paths }) {
    for (const warning of loadAgentConfig({ paths }).warnings) terminal.complain(warning, "yellow");
    terminal.print("Configuration is valid!");
  },
});
