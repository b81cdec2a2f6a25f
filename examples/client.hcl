# A machine that runs tasks. Put in the servers' addresses, and run:
#
#   drover agent -config=client.hcl
#
# Whoever can reach port 4646 can run commands on every client, so keep it on a private network.

datacenter = "dc1"
data_dir   = "/var/lib/drover"

client {
  enabled = true
  servers = ["10.0.0.1", "10.0.0.2", "10.0.0.3"]

  # Kept for the system, in MHz and MiB.
  reserved {
    cpu            = 200
    memory         = 256
    reserved_ports = "22"
  }
}

# raw_exec runs commands with no isolation, so it is off unless asked for.
plugin "raw_exec" {
  config {
    enabled = true
  }
}
