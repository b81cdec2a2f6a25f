# Redis in a container. Docker maps a free port of the node to the one that Redis listens on.
#
#   drover job run examples/docker.nomad.hcl
#   drover alloc logs -job cache

job "cache" {
  group "redis" {
    network {
      port "db" {
        to = 6379
      }
    }

    task "redis" {
      driver = "docker"

      config {
        image = "redis:7"
        args  = ["--maxmemory", "200mb"]
        ports = ["db"]
      }

      resources {
        cpu    = 200
        memory = 256
      }
    }
  }
}
