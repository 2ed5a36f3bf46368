# Who the daemon is on GitHub.
identities:
  bot:
    type: github_token
    token_env: GITHUB_TOKEN
