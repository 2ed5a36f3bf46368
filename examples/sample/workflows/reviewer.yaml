# Takes what the coder has finished. `status: done` closes the item, which frees those that wait for it.
id: reviewer
name: Reviewer
priority: 10

trigger: { type: source, source: issues }
filter: { field: status, operator: equals, value: review }

execute:
  type: shell
  command: scripts/review.sh
  args: ["{item.number}"]
  timeout: { max_duration: 5m }

on_start:
  - { type: source.update, fields: { status: reviewing } }
on_success:
  - { type: source.comment, message: "Reviewer: {result.message}" }
  - { type: source.update, fields: { status: done } }
on_failure:
  - { type: source.comment, message: "Changes requested: {result.message}" }
  - { type: source.update, fields: { status: ready } }
on_error:
  - { type: source.update, fields: { status: review } }
on_cancel:
  - { type: source.update, fields: { status: needs-help } }
