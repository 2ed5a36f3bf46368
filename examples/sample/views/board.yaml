id: board
title: Board
sources: [issues]
filter: { field: state, operator: in, value: [open, closed] }
fields:
  - { field: number, label: "#" }
  - { field: title, label: Title }
  - { field: status, label: Status }
  - { field: dependencies.blocked, label: Blocked }
  - { field: run.last_workflow, label: Last run }
  - { field: run.last_result.message, label: Result }
sort:
  - { field: status, order: [needs-help, reviewing, review, coding, ready, draft, done] }
  - { field: number }
