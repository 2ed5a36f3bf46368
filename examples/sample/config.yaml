# Settings for the whole daemon. After editing any file here, run `adispatch config reload`.
server:
  host: 127.0.0.1
  port: 8787

scheduler:
  polling_interval: 30s
  max_concurrent: 3

workspace:
  cleanup: on_success
