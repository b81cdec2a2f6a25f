server {
  enabled           = true
  min_heartbeat_ttl = "4s"
  heartbeat_grace   = "4s"

  server_join {
    retry_interval = "1s"
  }
}
