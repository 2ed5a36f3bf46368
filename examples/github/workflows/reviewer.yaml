# Reviews each new commit of a pull request with the label `agent-review`, which the coder puts on its own.
# A request for changes starts the coder's follow-up.
id: reviewer
trigger: { type: source, source: repo }
filter:
  all:
    - { field: labels, operator: contains, value: agent-review }
    - { field: is_pull_request, operator: equals, value: true }
    - { field: is_draft, operator: equals, value: false }
repeat: on_new_commit
cancel_when: { field: state, operator: equals, value: closed }
budget: { per_run_usd: 2, per_day_usd: 15 }
execute:
  checkout: true
  agent:
    name: claude
    prompt: |
      Review this pull request: what HEAD changes against the branch {item.base_ref}. Change and push nothing.
      Choose an outcome:
      - approve: it is correct and tested. Matters of taste are no reason to hold it up.
      - request_changes: it has faults. Name each one, with its file and line.

      # {item.title}
      {item.body}
  secrets: { ANTHROPIC_API_KEY: { env: ANTHROPIC_API_KEY } }
  timeout: { max_duration: 30m }
on_result:
  approve: [{ type: source.review, verdict: approve, message: "{result.message}" }]
  request_changes: [{ type: source.review, verdict: request_changes, message: "{result.message}" }]
on_success: [{ type: source.comment, key: review, message: "{result.message}" }]
on_failure: [{ type: source.comment, key: review, message: "{result.message}" }]
on_error: [{ type: source.comment, key: review, message: "Run {run.id} ended as {result.status}: {result.reason}" }]
