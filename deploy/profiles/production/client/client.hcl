client {
  enabled = true
  servers = ["server-0.drover.internal", "server-1.drover.internal", "server-2.drover.internal"]

  # Kept for the system, in MHz and MiB.
  reserved {
    cpu            = 200
    memory         = 256
    reserved_ports = "22"
  }
}

tls {
  cert_file = "/etc/drover.d/profile/global-client-nomad.pem"
  key_file  = "/etc/drover.d/profile/global-client-nomad-key.pem"
}
