# The coder again, on GitHub issues. To switch it on:
#   1. Put your repository's owner and name into sources.yaml.
#   2. Create a token that may read and write its issues.
#   3. Set `enabled: true` below, and restart the daemon with that token in GITHUB_TOKEN.
#   4. Give an issue the label `ready`.
id: github-issues
name: GitHub issues
enabled: false

trigger: { type: source, source: github }
filter:
  all:
    - { field: labels, operator: contains, value: ready }
    - { field: is_pull_request, operator: equals, value: false }
    - use: unblocked

execute:
  type: shell
  command: scripts/code.sh
  args: ["{item.number}"]
  timeout: { max_duration: 1h }
  # A worker that calls GitHub itself needs the token too:
  # secrets:
  #   GH_TOKEN: { identity: me }

on_start:
  - type: source.update
    labels: { add: [coding], remove: [ready] }
on_success:
  - { type: source.comment, message: "Coder: {result.message}" }
  - type: source.update
    labels: { add: [review], remove: [coding] }
on_failure:
  - type: source.update
    labels: { add: [needs-help], remove: [coding] }
on_error:
  - type: source.update
    labels: { add: [ready], remove: [coding] }
on_cancel:
  - type: source.update
    labels: { remove: [coding] }
