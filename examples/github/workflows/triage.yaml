# Label an issue `agent-triage`. A clear one goes on to the coder; otherwise the agent says what is missing.
id: triage
trigger: { type: source, source: repo }
filter:
  all:
    - { field: labels, operator: contains, value: agent-triage }
    - { field: is_pull_request, operator: equals, value: false }
budget: { per_run_usd: 1, per_day_usd: 5 }
execute:
  checkout: { branch: "adispatch/triage-{item.number}" }
  agent:
    name: claude
    access: read_only
    prompt: |
      Read this issue and the code that it concerns, then choose an outcome:
      - ready: it is clear and small enough for one pull request. Say where the change belongs.
      - needs_info: it is not. Say what is missing, or how to split it.

      # {item.title}
      {item.body}
      {item.comments}
  secrets: { ANTHROPIC_API_KEY: { env: ANTHROPIC_API_KEY } }
  timeout: { max_duration: 15m }
on_start: [{ type: source.update, labels: { remove: [agent-triage] } }]
on_result:
  ready:
    - { type: source.comment, key: triage, message: "{result.message}" }
    - { type: source.update, labels: { add: [agent-code], remove: [needs-info] } }
  needs_info:
    - { type: source.comment, key: triage, message: "{result.message}" }
    - { type: source.update, labels: { add: [needs-info] } }
on_success: [{ type: source.comment, key: triage, message: "{result.message}" }]
on_failure: [{ type: source.comment, key: triage, message: "{result.message}" }]
on_error: [{ type: source.comment, key: triage, message: "Run {run.id} ended as {result.status}: {result.reason}" }]
