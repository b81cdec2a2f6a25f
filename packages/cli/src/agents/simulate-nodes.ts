import { counted } from "@drover/base";
import { runSimulatedNodes } from "@drover/agent";
import { defineCommand } from "../command-line/command.js";
import { text, toggle, UsageError, whole } from "../command-line/flags.js";
import { interruption } from "./interruption.js";

export const command = defineCommand({
  args: [],
  details: `They are in dc1, offer raw_exec, and report what they are given as healthy until interrupted.
    Real jobs will be placed on them, so use a cluster made for the purpose. Past 2500, run several processes.`,
  flags: {
    servers: text("addresses", "The servers' RPC addresses, with commas between. Default: 127.0.0.1."),
    count: whole("How many nodes.", 1),
    cpu: whole("Each node's CPU, in MHz.", 4000),
    memory: whole("Each node's memory, in MiB.", 8192),
    racks: whole("Set meta.rack to r0, r1 and so on, over this many racks.", 0),
    passive: toggle("Register the nodes and exit. They send no heartbeats."),
    "ca-cert": text("path", "For servers with TLS: the CA's certificate."),
    "client-cert": text("path", "For servers with TLS: a client agent's certificate."),
    "client-key": text("path", "For servers with TLS: that certificate's key."),
    region: text("name", "The region that the certificates name. Default: global."),
    "verify-server-hostname": toggle("Check the name in the servers' certificates. On unless =false.", true),
  },
  async run({ flags, terminal }) {
    const { servers: typed = "127.0.0.1", count, cpu, memory, racks, passive, region = "global" } = flags;
    const servers = typed.match(/[^\s,]+/g);
    if (!servers) throw new UsageError("-servers needs at least one address.");
    const { "ca-cert": CAFile, "client-cert": CertFile, "client-key": KeyFile } = flags;
    const VerifyServerHostname = flags["verify-server-hostname"];
    const tls =
      CAFile && CertFile && KeyFile ? { CAFile, CertFile, KeyFile, VerifyServerHostname, region } : undefined;
    if (!tls && (CAFile || CertFile || KeyFile))
      throw new UsageError("TLS needs all of -ca-cert, -client-cert and -client-key.");
    await runSimulatedNodes(
      { servers, count, cpuMhz: cpu, memoryMiB: memory, racks, passive, tls },
      interruption(),
      () => terminal.print(`Registered ${counted(count, "simulated node")}.`),
    );
  },
});
