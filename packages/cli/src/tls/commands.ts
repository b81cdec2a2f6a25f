import type { CommandTable } from "../command-line/command.js";

export const tlsCommands: CommandTable = {
  "tls ca create": { summary: "Make a certificate authority", load: () => import("./ca-create.js") },
  "tls ca info": { summary: "Describe a certificate authority", load: () => import("./ca-info.js") },
  "tls cert create": {
    summary: "Make a certificate for a server, a client or the CLI",
    load: () => import("./cert-create.js"),
  },
  "tls cert info": { summary: "Describe a certificate", load: () => import("./cert-info.js") },
};
