data_dir  = "/var/lib/drover"
bind_addr = "{{ GetPrivateInterfaces | include \"network\" \"10.0.0.0/24\" | attr \"address\" }}"
