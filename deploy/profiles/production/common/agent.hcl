# Copy this profile, put in your servers' names, and add the files from "drover tls":
#
#   common/nomad-agent-ca.pem
#   server/global-server-nomad.pem, server/global-server-nomad-key.pem
#   client/global-client-nomad.pem, client/global-client-nomad-key.pem

datacenter = "dc1"
data_dir   = "/var/lib/drover"

# It listens everywhere, and tells the others of its private address.
advertise {
  http = "{{ GetPrivateIP }}"
  rpc  = "{{ GetPrivateIP }}"
  serf = "{{ GetPrivateIP }}"
}

acl {
  enabled = true
}

tls {
  http                   = true
  rpc                    = true
  verify_server_hostname = true
  ca_file                = "/etc/drover.d/profile/nomad-agent-ca.pem"
}

telemetry {
  prometheus_metrics = true
}
