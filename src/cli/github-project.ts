// The project of `init --github`: examples/github, fitted to a repository, an agent and their logins.
import { resolve } from "node:path";
import { Refusal } from "../domain/errors.ts";
import { exampleFiles } from "./sample.ts";

export interface GithubFlags {
  github?: { owner: string; repository: string };
  agent?: "claude" | "codex";
  subscription?: boolean;
  appId?: number;
  installationId?: number;
  privateKeyFile?: string;
}

export interface GithubProject {
  files: Map<string, string>;
  /** What the user has to provide. */
  steps: string[];
}

interface Login {
  /** `null`: the CLI keeps its own login, in the home directory. */
  variable: string | null;
  step: string;
}

const AGENTS = {
  claude: {
    install: "@anthropic-ai/claude-code",
    key: { variable: "ANTHROPIC_API_KEY", step: "Set ANTHROPIC_API_KEY to your API key." },
    subscription: {
      variable: "CLAUDE_CODE_OAUTH_TOKEN",
      step: "Set CLAUDE_CODE_OAUTH_TOKEN to the token that `claude setup-token` prints.",
    },
  },
  codex: {
    install: "@openai/codex",
    key: { variable: "CODEX_API_KEY", step: "Set CODEX_API_KEY to your OpenAI API key." },
    subscription: { variable: null, step: "Run `codex login` as the user that runs the daemon." },
  },
} satisfies Record<string, { install: string; key: Login; subscription: Login }>;

const CODEX = `    name: codex
    price: { input: 1.25, cached_input: 0.125, output: 10 } # An example: put in your model's dollars per million tokens.`;
const PERMISSIONS = "read and write its contents, issues and pull requests, and read its checks and commit statuses";

/** `null` if the flags ask for none. */
export function githubProject(flags: GithubFlags): GithubProject | null {
  const { github, agent, subscription, appId, installationId, privateKeyFile } = flags;
  const appFlags = [appId, installationId, privateKeyFile].filter((flag) => flag !== undefined);
  if (!github && !agent && !subscription && appFlags.length === 0) return null;
  if (!github) throw new Refusal("usage", "Name the repository too: --github OWNER/REPO.");
  if (!agent) throw new Refusal("usage", "Name the agent too: --agent claude or --agent codex.");
  if (appFlags.length > 0 && appFlags.length < 3) {
    throw new Refusal("usage", "An App needs all of --app-id, --installation-id and --private-key-file.");
  }

  const login: Login = AGENTS[agent][subscription ? "subscription" : "key"];
  const app = privateKeyFile && {
    type: "github_app",
    app_id: appId,
    installation_id: installationId,
    private_key_file: resolve(privateKeyFile),
  };
  const fit = (text: string) =>
    text
      .replace(/^ {4}owner: .*\n.*\n/m, () => entries(github))
      .replace(/^ {4}type: github_token\n.*\n/m, (token) => (app ? entries(app) : token))
      .replace(/^ {4}name: claude$/m, (claude) => (agent === "codex" ? CODEX : claude))
      .replace(/^ {2}secrets: .*\n/m, (line) =>
        login.variable ? line.replaceAll(AGENTS.claude.key.variable, login.variable) : "",
      );

  const repository = `${github.owner}/${github.repository}`;
  return {
    files: new Map([...exampleFiles("github")].map(([file, text]) => [file, fit(text)])),
    steps: [
      `Install the agent: npm install -g ${AGENTS[agent].install}`,
      login.step,
      app
        ? `Install the App on ${repository}, and let it ${PERMISSIONS}.`
        : `Set GITHUB_TOKEN to a token for ${repository} that may ${PERMISSIONS}.`,
      "In workflows/coder.yaml, set `setup` and `verify` to your project's install and test commands.",
      `Check the budgets in config.yaml and the workflows${agent === "codex" ? ", and put in your model's `price`" : ""}.` +
        (subscription ? " They count what the tokens would cost without a subscription." : ""),
    ],
  };
}

/** Quoted, because a repository may be called `2048` or `null`. */
function entries(values: object): string {
  return Object.entries(values)
    .map(([key, value]) => `    ${key}: ${JSON.stringify(value)}\n`)
    .join("");
}
