# A web service on a port that the cluster chooses.
#
#   drover job run examples/hello.nomad.hcl
#   drover alloc logs -job hello

variable "node" {
  description = "The Node executable on the clients."
  default     = "node"
}

variable "count" {
  type    = number
  default = 1
}

variable "greeting" {
  default = "Hello"
}

job "hello" {
  # One instance is replaced at a time, and counts as healthy once it has stayed up this long.
  update {
    max_parallel     = 1
    min_healthy_time = "1s"
  }

  group "web" {
    count = var.count

    network {
      port "http" {}
    }

    task "server" {
      driver = "raw_exec"

      env {
        GREETING = var.greeting
        HOST     = "${node.unique.name}"
      }

      config {
        command = var.node
        args = ["-e", <<-JS
          const { GREETING, HOST, NOMAD_ALLOC_NAME, NOMAD_ADDR_http, NOMAD_IP_http, NOMAD_PORT_http } = process.env;
          require("node:http")
            .createServer((request, response) => {
              console.log(request.method, request.url);
              response.setHeader("Content-Type", "text/plain; charset=utf-8");
              response.end(GREETING + " from " + NOMAD_ALLOC_NAME + " on " + HOST + "\n");
            })
            .listen(NOMAD_PORT_http, NOMAD_IP_http, () => console.log("Listening on http://" + NOMAD_ADDR_http));
          process.on("SIGINT", () => process.exit());
        JS
        ]
      }

      resources {
        cpu    = 50
        memory = 64
      }
    }
  }
}
