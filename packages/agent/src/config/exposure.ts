// What an agent leaves open to other machines.
import { isLoopback, parseAddress } from "@drover/base";
import { addressesOf } from "./addresses.js";
import type { AgentConfig } from "./schema/agent.js";

/** A sentence or two for each, to be logged at start. */
export function exposuresOf(config: AgentConfig): string[] {
  const { ACL, TLSConfig: tls, Server } = config;
  const {
    bind: { http, rpc, serf },
    dns,
  } = addressesOf(config);
  const beyondLoopback = (...addresses: string[]): string =>
    addresses.filter((address) => !isLoopback(parseAddress(address, 0).host)).join(" or ");
  const ofServer = (...addresses: string[]): string[] => (Server.Enabled ? addresses : []);
  const knowsServers = Server.EncryptKey !== "" || (tls.EnableRPC && tls.VerifyServerHostname);
  const needsCertificate = tls.EnableHTTP && tls.VerifyHTTPSClient;

  const exposures: [isOpen: boolean, at: string, say: (at: string) => string][] = [
    [
      !ACL.Enabled,
      beyondLoopback(http, ...ofServer(rpc)),
      (at) =>
        `ACLs are off: anyone who reaches ${at}${needsCertificate && tls.EnableRPC ? " with a certificate" : ""} can ` +
        "run any job as root and read every variable. Set enabled = true in the acl block.",
    ],
    [
      !tls.EnableHTTP,
      beyondLoopback(http),
      (at) =>
        `TLS is off for HTTP: tokens, jobs, variables and logs go to and from ${at} in the clear. ` +
        "Set http = true in the tls block.",
    ],
    [
      !tls.EnableRPC,
      beyondLoopback(...ofServer(rpc)),
      (at) =>
        `TLS is off for RPC: anyone who reaches ${at} can register a node, and be given jobs and their ` +
        "identities, whatever the ACLs say. Set rpc = true and verify_server_hostname = true in the tls block.",
    ],
    [
      ACL.Enabled && !!config.DNS?.Token,
      beyondLoopback(...dns),
      (at) =>
        `DNS asks for no token: anyone who reaches ${at} can look up the services that dns.token may read.`,
    ],
    [
      !knowsServers,
      beyondLoopback(...ofServer(rpc, serf)),
      (at) =>
        `Servers do not prove themselves: anyone who reaches ${at}${tls.EnableRPC ? " with any certificate of the CA" : ""} ` +
        "can pose as one and take the whole cluster. Set verify_server_hostname = true with TLS for RPC, or encrypt in the server block.",
    ],
  ];
  return exposures.filter(([isOpen, at]) => isOpen && at !== "").map(([, at, say]) => say(at));
}
