// What `job init` writes.

export const EXAMPLE = `# Check this file with "drover job validate", see what it would change with "drover job plan", and
# start it with "drover job run".
job "example" {
  # A service is kept running. A batch job runs to its end, and a system job runs on every node.
  type = "service"

  # A group's tasks run together, on one node. Each copy of the group is an allocation.
  group "cache" {
    count = 1

    # The node picks a free port, and passes it on to 6379 in the container.
    network {
      port "db" {
        to = 6379
      }
    }

    # Others find it by this name. An update goes on only while its check passes.
    service {
      name     = "cache"
      port     = "db"
      provider = "nomad"

      check {
        type     = "tcp"
        interval = "10s"
        timeout  = "2s"
      }
    }

    # A change replaces one allocation at a time, and is undone if the new one is not healthy.
    update {
      max_parallel = 1
      auto_revert  = true
    }

    task "redis" {
      driver = "docker"

      config {
        image = "redis:7"
        ports = ["db"]
      }

      # In MHz and MiB.
      resources {
        cpu    = 500
        memory = 256
      }
    }
  }
}
`;

export const CONNECTED_EXAMPLE = `# It needs Consul with Connect, Docker, and the CNI plugins.
job "example" {
  group "cache" {
    network {
      mode = "bridge"
    }

    # Only its proxy can reach this port.
    service {
      name = "cache"
      port = "6379"

      connect {
        sidecar_service {}
      }
    }

    task "redis" {
      driver = "docker"

      config {
        image = "redis:7"
      }
    }
  }

  group "visitor" {
    network {
      mode = "bridge"
    }

    # The cache appears on this group's own loopback.
    service {
      name = "visitor"

      connect {
        sidecar_service {
          proxy {
            upstreams {
              destination_name = "cache"
              local_bind_port  = 6379
            }
          }
        }
      }
    }

    task "count" {
      driver = "docker"

      config {
        image = "redis:7"
        args  = ["redis-cli", "-r", "-1", "-i", "5", "incr", "visits"]
      }
    }
  }
}
`;
