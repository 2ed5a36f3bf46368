# Runs once a minute. Try other patterns with `adispatch cron next "0 9 * * mon-fri"`.
id: heartbeat
name: Heartbeat

trigger:
  type: schedule
  cron: "* * * * *"
  timezone: UTC

execute:
  type: shell
  command: scripts/heartbeat.sh
  timeout: { max_duration: 30s }
