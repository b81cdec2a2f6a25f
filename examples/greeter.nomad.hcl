# Two servers that take their greeting from a variable, behind a proxy that finds them in the catalogue.
#
#   drover var put nomad/jobs/greeter greeting=Hello
#   drover job run examples/greeter.nomad.hcl
#   drover service info greeter-proxy
#   drover var put -force nomad/jobs/greeter greeting=Hi

variable "node" {
  description = "The Node executable on the clients."
  default     = "node"
}

job "greeter" {
  update {
    max_parallel     = 1
    min_healthy_time = "1s"
  }

  group "server" {
    count = 2

    network {
      port "http" {}
    }

    task "server" {
      driver = "raw_exec"

      service {
        name     = "greeter"
        provider = "nomad"
        port     = "http"

        check {
          type     = "http"
          path     = "/"
          interval = "1s"
          timeout  = "1s"
        }
      }

      # A new greeting restarts one server, and the other only once that is healthy again.
      template {
        destination = "secrets/env"
        env         = true
        rolling     = true
        data        = <<-EOT
          {{ with nomadVar "nomad/jobs/greeter" }}GREETING={{ .greeting.Value | toJSON }}{{ end }}
        EOT

        wait {
          min = "100ms"
        }
      }

      config {
        command = var.node
        args = ["-e", <<-JS
          const { GREETING, NOMAD_ALLOC_INDEX, NOMAD_IP_http, NOMAD_PORT_http } = process.env;
          require("node:http")
            .createServer((request, response) => response.end(GREETING + " from " + NOMAD_ALLOC_INDEX + "\n"))
            .listen(NOMAD_PORT_http, NOMAD_IP_http);
        JS
        ]
      }

      resources {
        cpu    = 50
        memory = 64
      }
    }
  }

  group "proxy" {
    network {
      port "http" {}
    }

    task "proxy" {
      driver = "raw_exec"

      service {
        name     = "greeter-proxy"
        provider = "nomad"
        port     = "http"
      }

      # The proxy reads this for each request, so it needs no notice of a change.
      template {
        destination = "local/servers"
        change_mode = "noop"
        data        = <<-EOT
          {{ range nomadService "greeter|passing" }}http://{{ .Address }}:{{ .Port }} {{ end }}
        EOT

        wait {
          min = "100ms"
        }
      }

      config {
        command = var.node
        args = ["-e", <<-JS
          let turn = 0;
          require("node:http")
            .createServer(async (request, response) => {
              const servers = require("node:fs").readFileSync("local/servers", "utf8").trim().split(" ");
              const answer = await fetch(servers[turn++ % servers.length]).then((one) => one.text(), () => "");
              response.writeHead(answer ? 200 : 503).end(answer);
            })
            .listen(process.env.NOMAD_PORT_http, process.env.NOMAD_IP_http);
        JS
        ]
      }

      resources {
        cpu    = 50
        memory = 96
      }
    }
  }
}
