# Adds a line to a file on the volume each time that it starts, and prints the file.
job "notes" {
  group "notes" {
    volume "data" {
      type            = "csi"
      source          = "notes"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "notes" {
      driver = "exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "echo started on ${node.unique.name} >>/data/notes; cat /data/notes; exec sleep 3600"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
