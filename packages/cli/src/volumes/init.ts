import { defineCommand } from "../command-line/command.js";
import { choice, toggle } from "../command-line/flags.js";
import { writeNewFile } from "../command-line/new-file.js";

const HCL = {
  csi: `type      = "csi"
id        = "data"  # What jobs give as their source.
name      = "data"  # What the storage system calls it.
plugin_id = "disks" # The id in the plugin's csi_plugin block.

# For "volume register", say which volume it is:
# external_id = "vol-0123456789"

# For "volume create". It can also start as a snapshot_id or a clone_id.
capacity_min = "1GiB"
capacity_max = "2GiB"

# One for each way in which jobs will use it.
capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}

mount_options {
  fs_type     = "ext4"
  mount_flags = ["noatime"]
}

# The plugin's manual says what goes in secrets, parameters, context and topology_request.
`,
  host: `type      = "host"
name      = "data" # What jobs give as their source.
plugin_id = "mkdir"

# It goes on one node of the pool that meets the constraints, or on the one that node_id names.
node_pool = "default"

constraint {
  attribute = "\${attr.kernel.name}"
  value     = "linux"
}

capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}

# uid and gid can be set too.
parameters {
  mode = "0777"
}
`,
};

const capability = [{ access_mode: "single-node-writer", attachment_mode: "file-system" }];
const JSON_FORMS = {
  csi: {
    type: "csi",
    id: "data",
    name: "data",
    plugin_id: "disks",
    capacity_min: "1GiB",
    capacity_max: "2GiB",
    capability,
  },
  host: { type: "host", name: "data", plugin_id: "mkdir", capability, parameters: { mode: "0777" } },
};

export const command = defineCommand({
  args: ["[path]"],
  details: "The path is volume.hcl or volume.json, unless one is given. No file is overwritten.",
  flags: { type: choice(["csi", "host"], "The volume's type. Default: csi."), json: toggle("Write JSON.") },
  run({ terminal, flags: { type = "csi", json }, args: [path = json ? "volume.json" : "volume.hcl"] }) {
    writeNewFile(path, json ? `${JSON.stringify(JSON_FORMS[type], null, 2)}\n` : HCL[type]);
    terminal.print(`Example volume specification written to ${path}`);
  },
});
