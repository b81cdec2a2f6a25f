import { runSimulatedNodes } from "@drover/agent";
import { defineCommand } from "../command-line/command.js";
import { text, toggle, UsageError, whole } from "../command-line/flags.js";
import { counted } from "../terminal/format.js";
import { interruption } from "./interruption.js";

export const command = defineCommand({
  args: [],
  details: `They are in dc1, offer raw_exec, and report what they are given as healthy until interrupted.
    Real jobs will be placed on them, so use a cluster made for the purpose.`,
  flags: {
    servers: text("addresses", "The servers' RPC addresses, with commas between. Default: 127.0.0.1."),
    count: whole("How many nodes.", 1),
    cpu: whole("Each node's CPU, in MHz.", 4000),
    memory: whole("Each node's memory, in MiB.", 8192),
    racks: whole("Set meta.rack to r0, r1 and so on, over this many racks.", 0),
    passive: toggle("Register the nodes and exit. They send no heartbeats."),
  },
  async run({ flags: { servers: typed = "127.0.0.1", count, cpu, memory, racks, passive }, terminal }) {
    const servers = typed.match(/[^\s,]+/g);
    if (!servers) throw new UsageError("-servers needs at least one address.");
    await runSimulatedNodes(
      { servers, count, cpuMhz: cpu, memoryMiB: memory, racks, passive },
      interruption(),
      () => terminal.print(`Registered ${counted(count, "simulated node")}.`),
    );
  },
});
