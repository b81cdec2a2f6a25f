import { readCertificates } from "@drover/base";
import { defineCommand } from "../command-line/command.js";
import { describe } from "./description.js";
import { permittedDomains } from "./name-constraints.js";

export const command = defineCommand({
  args: ["<file>"],
  flags: {},
  run({ args: [path = ""], terminal }) {
    const [certificate] = readCertificates("CA", path);
    terminal.print(describe(certificate, { "Permitted DNS Domains": permittedDomains(certificate) }));
  },
});
