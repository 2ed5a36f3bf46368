# Settings for the whole daemon. After editing any file here, run `adispatch config reload`.
server:
  port: 8787

# The web UI and the API need a login. `adispatch auth link` prints a link that logs you in.
auth: { mode: token }

scheduler:
  polling_interval: 1m
  max_concurrent: 3

# For all workflows together. Once it is spent, nothing starts by itself until the next day.
budget: { per_day_usd: 40 }

# active_hours: { from: "22:00", to: "6:00", timezone: Europe/Berlin }

# To hear of questions, pull requests and limits:
# notifications:
#   channels:
#     - { type: webhook, url_env: ALERT_URL }
