import type { AgentAdapter } from "../../domain/ports/agent.ts";
import { readClaudeLine } from "./claude-stream.ts";

/** The CLI refuses a cap of 0. */
const LEAST_CAP_USD = 0.000001;

// The lists are joined to their flags, which would otherwise swallow the arguments after them.
const ACCESS = {
  // Unlike bypassPermissions, this also works as root.
  edit: ["--permission-mode", "acceptEdits", "--allowedTools=Bash,WebFetch,WebSearch"],
  read_only: [
    "--restricted",
    "--safe-mode",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--permission-mode",
    "dontAsk",
    "--tools=Read,Glob,Grep",
  ],
};

export const claude: AgentAdapter = {
  loginVariables: ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"],
  readLine: readClaudeLine,
  command: ({ agent, answerSchema, sessionId, maxCostUsd, isolated }) => ({
    command: "claude",
    args: [
      ["--print", "--verbose", "--output-format", "stream-json"],
      // Only these tell a call's output tokens before the end, and they keep a long reply from looking idle.
      ["--include-partial-messages"],
      ["--json-schema", JSON.stringify(answerSchema)],
      ["--permission-prompts", "none"],
      ACCESS[agent.access],
      agent.model === null ? [] : [`--model=${agent.model}`],
      // The login may have been replaced since the conversation began.
      sessionId === null ? [] : [`--resume=${sessionId}`, "--allow-account-switch"],
      maxCostUsd === null ? [] : ["--max-budget-usd", String(Math.max(maxCostUsd, LEAST_CAP_USD))],
      agent.args,
    ].flat(),
    env: { DISABLE_AUTOUPDATER: "1", ...(isolated && { CLAUDE_CONFIG_DIR: { stateDir: true } }) },
    files: {},
    // On SIGTERM it ends without telling its cost.
    stopsOnInterrupt: true,
  }),
};
