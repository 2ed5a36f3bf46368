sources:
  repo:
    type: github
    owner: your-name
    repository: your-repository
    identity: bot
