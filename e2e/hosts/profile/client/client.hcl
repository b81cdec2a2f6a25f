client {
  enabled           = true
  network_interface = "{{ GetPrivateInterfaces | include \"network\" \"10.0.0.0/24\" | attr \"name\" }}"
  cpu_total_compute = 10000
  memory_total_mb   = 10000
}

plugin "raw_exec" {
  config {
    enabled = true
  }
}
