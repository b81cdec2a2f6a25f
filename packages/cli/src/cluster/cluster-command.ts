import { connect, type Drover } from "@drover/sdk";
import type { Command, Invocation } from "../command-line/command.js";
import { type Flags, lacking, text, toggle } from "../command-line/flags.js";
import type { Terminal } from "../terminal/terminal.js";

const connectionFlags = {
  address: text("url", "Any agent's address. Default: DROVER_ADDR, NOMAD_ADDR or http://127.0.0.1:4646."),
  namespace: text("name", "The namespace, or * for all. Default: DROVER_NAMESPACE or NOMAD_NAMESPACE."),
  region: text("name", "The region. Default: DROVER_REGION, NOMAD_REGION or the agent's."),
  token: text("secret", "The token to send. Default: DROVER_TOKEN or NOMAD_TOKEN."),
  ...lacking("ca-cert", "ca-path", "client-cert", "client-key", "tls-server-name", "tls-skip-verify"),
};

export const verboseFlag = { verbose: toggle("Show whole IDs, exact times and more detail.") };
export const formatFlags = { json: toggle("Print JSON."), ...lacking("t", "ui") };

/** What talking to a cluster, and about it, takes. */
export interface Session {
  readonly drover: Drover;
  readonly terminal: Terminal;
}

interface ClusterCommand<F extends Flags> extends Omit<Command<F>, "run"> {
  run(invocation: Invocation<F & typeof connectionFlags> & Session): Promise<number | void>;
}

/** A command that talks to an agent, and so takes the flags that say which. */
export function clusterCommand<F extends Flags>(
  command: ClusterCommand<F>,
): Command<F & typeof connectionFlags> {
  return {
    ...command,
    flags: { ...command.flags, ...connectionFlags },
    run: (invocation) => command.run({ ...invocation, drover: connect(invocation.flags) }),
  };
}
