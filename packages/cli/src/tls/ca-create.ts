import { defineCommand } from "../command-line/command.js";
import { repeated, text, toggle, UsageError, whole } from "../command-line/flags.js";
import { checkDays, checkDnsNames, save } from "./files.js";
import { makeAuthority } from "./issuing.js";

const [STREET, POSTAL_CODE] = ["2.5.4.9", "2.5.4.17"];

export const command = defineCommand({
  args: [],
  details:
    "Writes nomad-agent-ca.pem and nomad-agent-ca-key.pem here. Whoever has the key can join the cluster.",
  flags: {
    days: whole("How long it is valid.", 1825),
    domain: text("name", "Begins the files' names, and is allowed by -name-constraint. Default: nomad."),
    "name-constraint": toggle("Let it vouch only for names under nomad, localhost and the domains given."),
    "additional-domain": repeated("name", "Another domain that -name-constraint allows."),
    "common-name": text("text", "Its name. Default: Nomad Agent CA, and its serial number."),
    country: text("code", "Its country."),
    province: text("text", "Its province."),
    locality: text("text", "Its town."),
    "street-address": text("text", "Its street."),
    "postal-code": text("text", "Its postal code."),
    organization: text("text", "Its organization."),
    "organizational-unit": text("text", "Its unit in the organization."),
  },
  async run({ flags, terminal }) {
    const { days, domain = "nomad", "additional-domain": more, "name-constraint": isConstrained } = flags;
    checkDays(days);
    checkDnsNames("domain", [domain]);
    checkDnsNames("additional-domain", more);
    if (more.length > 0 && !isConstrained) throw new UsageError("-additional-domain needs -name-constraint.");
    if (!/^([a-z]{2})?$/i.test(flags.country ?? ""))
      throw new UsageError("-country takes two letters, as in US.");
    const authority = await makeAuthority({
      days,
      domains: isConstrained ? [...new Set([domain, "localhost", "nomad", ...more])] : [],
      commonName: flags["common-name"],
      subject: [
        ["C", flags.country],
        ["ST", flags.province],
        ["L", flags.locality],
        [STREET, flags["street-address"]],
        [POSTAL_CODE, flags["postal-code"]],
        ["O", flags.organization],
        ["OU", flags["organizational-unit"]],
      ],
    });
    const { certificateFile, keyFile } = save(`${domain}-agent-ca`, authority);
    terminal.print([
      `==> CA certificate saved to: ${certificateFile}`,
      `==> CA certificate key saved to: ${keyFile}`,
    ]);
  },
});
