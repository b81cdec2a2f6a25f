import { X509Certificate } from "node:crypto";
import { readCertificates } from "@drover/base";
import { defineCommand } from "../command-line/command.js";
import { describe } from "./description.js";

export const command = defineCommand({
  args: ["<file>"],
  flags: {},
  run({ args: [path = ""], terminal }) {
    const [certificate] = readCertificates("certificate", path);
    const entries = new X509Certificate(certificate).subjectAltName?.split(", ") ?? [];
    const names = (kind: string): string[] =>
      entries.filter((entry) => entry.startsWith(kind)).map((entry) => entry.slice(kind.length));
    terminal.print(
      describe(certificate, { "DNS Names": names("DNS:"), "IP Addresses": names("IP Address:") }),
    );
  },
});
