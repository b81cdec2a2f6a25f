type      = "csi"
id        = "notes"
plugin_id = "disks"

capacity_min = "16MiB"

capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}
