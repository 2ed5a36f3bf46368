# Where work comes from.
sources:
  # A folder of Markdown files, one for each item. Save a new one and watch it start.
  issues:
    type: files
    path: issues

  # Used by workflows/github-issues.yaml, which says how to set it up.
  github:
    type: github
    owner: your-name
    repository: your-repository
    identity: me
