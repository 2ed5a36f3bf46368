# Label an issue `agent-code` to get a pull request. Replies, reviews and failed checks start a follow-up.
id: coder
trigger: { type: source, source: repo }
filter:
  all:
    - { field: labels, operator: contains, value: agent-code }
    - { field: is_pull_request, operator: equals, value: false }
    - { field: dependencies.blocked, operator: equals, value: false }
cancel_when: { field: state, operator: equals, value: closed }
budget: { per_run_usd: 5, per_day_usd: 25 }
follow_up: { max: 5 }
execute:
  checkout: true
  # setup: npm ci
  agent:
    name: claude
    prompt: |
      Resolve this issue, with tests. Leave your changes in the working tree; they become a pull request.
      # {item.title}
      {item.body}
      {item.comments}
  # verify: { run: npm test, attempts: 3 }
  secrets: { ANTHROPIC_API_KEY: { env: ANTHROPIC_API_KEY } }
  timeout: { max_duration: 1h }
on_start: [{ type: source.update, labels: { remove: [agent-code] } }]
on_success:
  - { type: source.pull_request, labels: [agent-review] }
  - { type: source.comment, key: status, message: "{result.message}\n\n{pull_request.url}" }
on_failure: [{ type: source.comment, message: "{result.message}" }]
on_error: [{ type: source.comment, key: status, message: "Run {run.id} ended as {result.status}: {result.reason}" }]
