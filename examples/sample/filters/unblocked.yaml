id: unblocked
description: Every item that this one waits for is closed.
filter: { field: dependencies.blocked, operator: equals, value: false }
