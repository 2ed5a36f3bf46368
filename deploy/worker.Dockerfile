# A worker with git, gh and both agent CLIs. Add your project's toolchain to it.
# docker build -f deploy/worker.Dockerfile -t adispatch-worker deploy
FROM node:26-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates curl gh git jq procps ripgrep \
  && rm -rf /var/lib/apt/lists/*

# The versions that the agent adapters are tested against.
ARG CLAUDE_CODE_VERSION=2.1.358
ARG CODEX_VERSION=0.177.4
RUN npm install --global "@anthropic-ai/claude-code@${CLAUDE_CODE_VERSION}" "@openai/codex@${CODEX_VERSION}" \
  && npm cache clean --force

USER 1000:1000
ENV HOME=/home/node
