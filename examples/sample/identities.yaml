# Who the daemon is on GitHub. Only workflows/github-issues.yaml needs this, and that is switched off.
identities:
  me:
    type: github_token
    token_env: GITHUB_TOKEN

  # A GitHub App gives each run a short-lived token of its own:
  # bot:
  #   type: github_app
  #   app_id: 123456
  #   installation_id: 7890123
  #   private_key_file: /path/to/bot.private-key.pem
