server {
  enabled          = true
  bootstrap_expect = 3

  server_join {
    retry_join     = ["server-0.drover.internal", "server-1.drover.internal", "server-2.drover.internal"]
    retry_interval = "5s"
  }
}

autopilot {
  # A server that is away, as for an upgrade, stays a member.
  min_quorum = 3
}

tls {
  cert_file = "/etc/drover.d/profile/global-server-nomad.pem"
  key_file  = "/etc/drover.d/profile/global-server-nomad-key.pem"
}
