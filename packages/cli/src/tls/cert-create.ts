import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import {
  type KeyPair,
  outOfDate,
  quote,
  readKeyPair,
  systemClock,
  toMillis,
  unusableFile,
} from "@drover/base";
import { defineCommand } from "../command-line/command.js";
import { repeated, text, toggle, UsageError, whole } from "../command-line/flags.js";
import { checkDays, checkDnsNames, save } from "./files.js";
import { makeCertificate } from "./issuing.js";
import { permittedDomains } from "./name-constraints.js";

const ROLES = { server: "Server", client: "Client", cli: "CLI" } as const;

export const command = defineCommand({
  args: [],
  details: `Writes <region>-<role>-nomad.pem and its -key.pem here, for the name <role>.<region>.nomad.
    Whoever has a server's key can read and change the whole cluster.`,
  flags: {
    server: toggle("Make it for servers."),
    client: toggle("Make it for clients."),
    cli: toggle("Make it for the CLI and other callers of the API."),
    region: text("name", "The agents' region. Default: global."),
    days: whole("How long it is valid.", 365),
    "additional-dnsname": repeated("name", "A name that it has besides its role's and localhost."),
    "additional-ipaddress": repeated("address", "An address that it has besides an agent's 127.0.0.1."),
    ca: text("path", "The CA's certificate. Default: <domain>-agent-ca.pem."),
    key: text("path", "The CA's key. Default: <domain>-agent-ca-key.pem."),
    domain: text("name", "Ends its name. Default: nomad, which verify_server_hostname requires."),
  },
  async run({ flags, terminal }) {
    const [role, ...others] = (["server", "client", "cli"] as const).filter((one) => flags[one]);
    if (!role || others.length > 0) throw new UsageError("Pass one of -server, -client and -cli.");
    const { days, region = "global", domain = "nomad" } = flags;
    const { ca = `${domain}-agent-ca.pem`, key = `${domain}-agent-ca-key.pem` } = flags;
    const [moreNames, moreAddresses] = [flags["additional-dnsname"], flags["additional-ipaddress"]];
    checkDays(days);
    checkDnsNames("region", [region]);
    checkDnsNames("domain", [domain]);
    checkDnsNames("additional-dnsname", moreNames);
    const odd = moreAddresses.find((address) => !isIP(address) || address.includes("%"));
    if (odd !== undefined)
      throw new UsageError(`-additional-ipaddress must be an IP address; got ${quote(odd)}.`);

    const commonName = `${role}.${region}.${domain}`;
    const dnsNames = [...new Set([...moreNames, commonName, "localhost"])];
    const ipAddresses = [...new Set([...moreAddresses, ...(role === "cli" ? [] : ["127.0.0.1"])])];
    const authority = authorityFor(dnsNames, ca, key);
    const made = await makeCertificate(authority, { commonName, dnsNames, ipAddresses, days });
    const { certificateFile, keyFile } = save(`${region}-${role}-${domain}`, made);
    terminal.print([
      `==> Using CA file ${ca} and CA key ${key}`,
      `==> ${ROLES[role]} Certificate saved to ${certificateFile}`,
      `==> ${ROLES[role]} Certificate key saved to ${keyFile}`,
    ]);
  },
});

/** Refuses one whose word for those names nobody would take. */
function authorityFor(names: readonly string[], path: string, keyPath: string): KeyPair {
  const authority = readKeyPair(path, keyPath);
  const { chain: certificate } = authority;
  const domains = permittedDomains(certificate).map((domain) => domain.toLowerCase().replace(/^\.?/, "."));
  const foreign = names.find((name) => !domains.some((domain) => `.${name.toLowerCase()}`.endsWith(domain)));
  const reason =
    outOfDate(certificate, toMillis(systemClock.now())) ??
    (new X509Certificate(certificate).ca ? undefined : "it is not a CA's certificate") ??
    (domains.length > 0 && foreign ? `its name constraint does not allow ${quote(foreign)}` : undefined);
  if (reason) throw unusableFile("CA", path, reason);
  return authority;
}
