# Keeps one pull request with dependency updates. Try it with `adispatch run nightly`, then set `enabled: true`.
id: nightly
name: Update dependencies
enabled: false
trigger: { type: schedule, cron: "0 3 * * *", timezone: UTC, source: repo }
budget: { per_run_usd: 5, per_day_usd: 10 }
execute:
  checkout: true
  # setup: npm ci
  agent:
    name: claude
    prompt: |
      Update this project's dependencies to their newest compatible versions, and fix what that breaks.
      Leave your changes in the working tree; they become a pull request. If all are current, change nothing.
  # verify: { run: npm test, attempts: 3 }
  secrets: { ANTHROPIC_API_KEY: { env: ANTHROPIC_API_KEY } }
  timeout: { max_duration: 1h }
on_success: [{ type: source.pull_request }]
