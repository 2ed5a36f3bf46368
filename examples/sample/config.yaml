# Settings for the whole daemon. After editing any file here, run `adispatch config reload`.
server:
  host: 127.0.0.1
  port: 8787

# The web UI and the API need a login. `adispatch auth link` prints a link that logs you in.
auth: { mode: token }

scheduler:
  polling_interval: 30s
  max_concurrent: 3

workspace:
  cleanup: on_success
