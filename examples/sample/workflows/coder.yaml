# Takes each item with `status: ready` and hands it on to the reviewer.
id: coder
name: Coder
max_concurrent: 2

trigger: { type: source, source: issues }
filter:
  all:
    - { field: status, operator: equals, value: ready }
    - use: unblocked

execute:
  type: shell
  command: scripts/code.sh
  args: ["{item.number}"]
  timeout: { max_duration: 5m }
  keep: [change.txt]

on_start:
  - { type: source.update, fields: { status: coding } }
on_success:
  - { type: source.comment, message: "Coder: {result.message}" }
  - { type: source.update, fields: { status: review } }
on_failure:
  - { type: source.comment, message: "The coder gave up: {result.message}" }
  - { type: source.update, fields: { status: needs-help } }
# A crash, a timeout or a failed start puts the item back. Three in a row block it.
on_error:
  - { type: source.update, fields: { status: ready } }
on_cancel:
  - { type: source.update, fields: { status: needs-help } }
