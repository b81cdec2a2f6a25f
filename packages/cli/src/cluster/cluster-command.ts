import type { Dictionary } from "@drover/base";
import { connect, type ConnectOptions, type Drover } from "@drover/sdk";
import type { Command, Invocation } from "../command-line/command.js";
import {
  type Flags,
  lacking,
  setting,
  text,
  toggle,
  UsageError,
  type ValuesOf,
} from "../command-line/flags.js";
import type { Terminal } from "../terminal/terminal.js";

export const connectionFlags = {
  address: text("url", "Any agent's address. Default: DROVER_ADDR, NOMAD_ADDR or http://127.0.0.1:4646."),
  namespace: text("name", "The namespace, or * for all. Default: DROVER_NAMESPACE or NOMAD_NAMESPACE."),
  region: text("name", "The region. Default: DROVER_REGION, NOMAD_REGION or the agent's."),
  token: text("secret", "The token to send. Default: DROVER_TOKEN or NOMAD_TOKEN."),
  "ca-cert": text("path", "The CA to trust. Default: DROVER_CACERT or NOMAD_CACERT."),
  "ca-path": text("path", "A folder of CAs to trust. Default: DROVER_CAPATH or NOMAD_CAPATH."),
  "client-cert": text("path", "The certificate to show. Default: DROVER_CLIENT_CERT or NOMAD_CLIENT_CERT."),
  "client-key": text("path", "That certificate's key. Default: DROVER_CLIENT_KEY or NOMAD_CLIENT_KEY."),
  "tls-server-name": text("name", "The name in the agent's certificate, if not the address's."),
  "tls-skip-verify": setting("Trust any certificate. Unsafe."),
};

export const verboseFlag = { verbose: toggle("Show whole IDs, exact times and more detail.") };
export const templateFlag = { t: text("template", "Print what a Go template makes of the JSON.") };
export const formatFlags = { json: toggle("Print JSON."), ...templateFlag, ...lacking("ui") };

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
    async run(invocation) {
      const session = { ...invocation, drover: connect(connectOptionsOf(invocation.flags)) };
      const { t: template, json }: Dictionary<unknown> = invocation.flags;
      if (typeof template !== "string" || template === "") return command.run(session);
      if (json) throw new UsageError("Both json and template formatting are not allowed.");
      const { throughTemplate } = await import("./templated.js");
      return throughTemplate(template, session.terminal, (terminal) =>
        command.run({ ...session, terminal, flags: { ...session.flags, json: true } }),
      );
    },
  };
}

export function connectOptionsOf(flags: ValuesOf<typeof connectionFlags>): ConnectOptions {
  const { address, namespace, region, token } = flags;
  return {
    address,
    namespace,
    region,
    token,
    caCert: flags["ca-cert"],
    caPath: flags["ca-path"],
    clientCert: flags["client-cert"],
    clientKey: flags["client-key"],
    tlsServerName: flags["tls-server-name"],
    tlsSkipVerify: flags["tls-skip-verify"],
  };
}
