# Runs the example CSI plugin on every node, as root. docs/csi.md has the steps.
variable "folder" {
  type        = string
  description = "Where plugin.js is, on each node."
}

variable "store" {
  type        = string
  description = "Where the volumes are kept. Every node must see the same files there."
}

job "csi-disks" {
  type = "system"

  group "plugin" {
    task "plugin" {
      driver = "raw_exec"

      config {
        command = "node"
        args = [
          "${var.folder}/plugin.js",
          "--style", "block",
          "--store", var.store,
          "--node-id", "${node.unique.name}",
        ]
      }

      csi_plugin {
        id   = "disks"
        type = "monolith"
      }
    }
  }
}
