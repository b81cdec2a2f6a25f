# Work that runs to its end: three shards, each adding up its own thousand numbers.
#
#   drover job run examples/batch.nomad.hcl
#   drover alloc logs -job sums

job "sums" {
  type = "batch"

  group "shard" {
    count = 3

    # A shard that fails is tried twice more on its node, and then once on another.
    restart {
      attempts = 2
      delay    = "5s"
    }
    reschedule {
      attempts = 1
    }

    task "add" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args = ["-c", <<-SH
          first=$((NOMAD_ALLOC_INDEX * 1000 + 1))
          last=$((first + 999))
          echo "$first to $last add up to $(((first + last) * 500))"
        SH
        ]
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
