import type { CommandTable } from "../command-line/command.js";

export const volumeCommands: CommandTable = {
  "volume create": { summary: "Have a volume made", load: () => import("./create.js") },
  "volume register": {
    summary: "Add a volume that exists, or update one",
    load: () => import("./register.js"),
  },
  "volume status": { summary: "List volumes, or describe one", load: () => import("./status.js") },
  "volume detach": { summary: "Detach a CSI volume from a node", load: () => import("./detach.js") },
  "volume deregister": {
    summary: "Forget a CSI volume, and keep its data",
    load: () => import("./deregister.js"),
  },
  "volume delete": { summary: "Delete a volume and its data", load: () => import("./delete.js") },
  "volume init": { summary: "Write an example of a volume's file", load: () => import("./init.js") },
  "volume snapshot create": {
    summary: "Take a snapshot of a CSI volume",
    load: () => import("./snapshots/create.js"),
  },
  "volume snapshot list": {
    summary: "List a CSI plugin's snapshots",
    load: () => import("./snapshots/list.js"),
  },
  "volume snapshot delete": { summary: "Delete a snapshot", load: () => import("./snapshots/delete.js") },
  "plugin status": { summary: "List CSI plugins, or describe one", load: () => import("./plugin-status.js") },
};
