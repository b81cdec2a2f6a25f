import type { CommandTable } from "./command-line/command.js";

export const commands: CommandTable = {
  agent: { summary: "Run a server, a client or both", load: () => import("./agents/agent.js") },
  "simulate nodes": {
    summary: "Register nodes that run nothing, to load a cluster's servers",
    load: () => import("./agents/simulate-nodes.js"),
  },
  version: { summary: "Print the version", load: () => import("./version.js") },
};
