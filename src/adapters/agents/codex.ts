import type { AgentAdapter, AgentRequest } from "../../domain/ports/agent.ts";
import { readCodexLine } from "./codex-stream.ts";
import { WORKSPACE_READER } from "./workspace-reader.ts";

const SCHEMA_FILE = "answer-schema.json";
const READER = "adispatch-workspace-reader";
const LOGIN_VARIABLES = ["CODEX_API_KEY", "OPENAI_API_KEY"];
/** `codex exec` ignores the better-known name. */
const RENAME_KEY = ["-c", 'CODEX_API_KEY=$OPENAI_API_KEY exec codex "$@"', "sh"];

const settings = (...pairs: string[]) => pairs.flatMap((pair) => ["-c", pair]);

const WIDER_FEATURES = [
  "shell_tool",
  "unified_exec",
  "view_image",
  "image_generation",
  "browser_use",
  "computer_use",
  "apps",
  "plugins",
  "hooks",
  "goals",
];

const READ_ONLY = [
  "--ignore-user-config",
  "--ignore-rules",
  ...WIDER_FEATURES.flatMap((feature) => ["--disable", feature]),
  ...settings(
    'web_search="disabled"',
    "agents.enabled=false",
    // AGENTS.md and skills could be symlinks to anywhere.
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    // The patch tool cannot be removed, and under `--sandbox read-only` its errors tell what any file holds.
    'default_permissions="adispatch"',
    'permissions.adispatch.filesystem={":minimal"="read",":workspace_roots"="read"}',
    `mcp_servers.workspace={command="${READER}",required=true}`,
  ),
];

function editing({ isolated }: AgentRequest): string[] {
  return [
    // Its sandbox needs namespaces, which a container does not get.
    `--sandbox=${isolated ? "danger-full-access" : "workspace-write"}`,
    ...settings(
      "sandbox_workspace_write.network_access=true",
      // A login shell resets PATH, and with it the job's own git and gh.
      "allow_login_shell=false",
      `shell_environment_policy.exclude=${JSON.stringify([...LOGIN_VARIABLES, "RUST_LOG"])}`,
    ),
  ];
}

export const codex: AgentAdapter = {
  loginVariables: LOGIN_VARIABLES,
  readLine: readCodexLine,
  command(request) {
    const { agent, answerSchema, sessionId, variables, isolated } = request;
    const isReadOnly = agent.access === "read_only";
    const renamesKey = variables.includes("OPENAI_API_KEY") && !variables.includes("CODEX_API_KEY");
    return {
      command: renamesKey ? "sh" : "codex",
      args: [
        renamesKey ? RENAME_KEY : [],
        ["exec", "--json", "--skip-git-repo-check", "--output-schema", { file: SCHEMA_FILE }],
        settings('approval_policy="never"'),
        isReadOnly ? READ_ONLY : editing(request),
        agent.model === null ? [] : [`--model=${agent.model}`],
        agent.args,
        sessionId === null ? [] : ["resume", sessionId],
        ["-"],
      ].flat(),
      env: {
        // A limit's reset time is given in local time, with no zone.
        TZ: "UTC",
        // Its own log quotes the model on stderr, where that text could pass for lines of the stream.
        RUST_LOG: "off",
        ...(isolated && { CODEX_HOME: { stateDir: true } }),
      },
      files: {
        [SCHEMA_FILE]: JSON.stringify(answerSchema),
        ...(isReadOnly && { [`bin/${READER}`]: WORKSPACE_READER }),
      },
    };
  },
};
