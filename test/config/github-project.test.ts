import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { githubRepository } from "../../src/cli/flag-values.ts";
import { githubProject } from "../../src/cli/github-project.ts";
import { evaluateFilter } from "../../src/domain/filter/evaluate.ts";
import { useCli } from "../cli/harness.ts";
import { scratchDir } from "../support/scratch.ts";
import { loadDirectory, writeDirectory } from "./directory.ts";

const cli = useCli();
const github = { owner: "007", repository: "2048" };
const APP = { appId: 12, installationId: 34, privateKeyFile: "/keys/a: $&.pem" };
const loadProject = (flags) => loadDirectory(writeDirectory(Object.fromEntries(githubProject(flags).files)));

test.each([
  ["claude", false, ["ANTHROPIC_API_KEY"]],
  ["claude", true, ["CLAUDE_CODE_OAUTH_TOKEN"]],
  ["codex", false, ["CODEX_API_KEY"]],
  ["codex", true, []],
])(
  "the project for %s (subscription: %s) loads, with limits and a login in every workflow",
  (agent, subscription, login) => {
    for (const app of [null, APP]) {
      const { config, errors, warnings } = loadProject({ github, agent, subscription, ...app });
      expect(errors).toEqual([]);
      expect(warnings).toEqual(
        Array(agent === "codex" ? 4 : 0).fill(expect.stringContaining("only at the end of a turn")),
      );
      expect(config.sources.repo).toMatchObject(github);
      expect(config.identities.bot).toMatchObject(
        app
          ? { appId: 12, installationId: 34, privateKey: { file: APP.privateKeyFile } }
          : { token: { env: "GITHUB_TOKEN" } },
      );
      expect(Object.keys(config.workflows)).toEqual(["coder", "nightly", "reviewer", "triage"]);
      for (const { execute, budget } of Object.values(config.workflows)) {
        expect(execute.agent.name).toBe(agent);
        expect(Object.values(execute.secrets).map(({ env }) => env)).toEqual(login);
        expect(Math.min(execute.maxDurationMs, budget.perRunUsd, budget.perDayUsd)).toBeGreaterThan(0);
      }
    }
  },
);

test("nothing starts on a backlog, and the coder's pull request is the reviewer's", () => {
  const { workflows } = loadProject({ github, agent: "claude" }).config;
  const takers = (isPullRequest, labels) => {
    const fields = { labels, is_pull_request: isPullRequest, is_draft: false, "dependencies.blocked": false };
    return Object.values(workflows)
      .filter(({ enabled, filter }) => enabled && evaluateFilter(filter, { fields }, 0) !== false)
      .map(({ id }) => id);
  };
  expect([...takers(false, ["bug", "ready"]), ...takers(true, ["review"])]).toEqual([]);
  expect(takers(false, workflows.triage.hooks["on_result.ready"][1].labels.add)).toEqual(["coder"]);
  expect(takers(true, workflows.coder.hooks.on_success[0].labels)).toEqual(["reviewer"]);
  expect(workflows.coder.followUp.on).toContain("review");
});

test.each(["acme/app", "https://github.com/acme/app/", "git@github.com:acme/app.git"])("%s names acme/app", (text) => {
  expect(githubRepository(text)).toEqual({ owner: "acme", repository: "app" });
});

test("init --github says what to set, and does not write into an existing project", async () => {
  const cwd = scratchDir();
  const args = ["init", "--github", "acme/app", "--agent", "claude"];
  expect((await cli.run(args, { cwd })).stdout).toMatch(/ANTHROPIC_API_KEY[^]*GITHUB_TOKEN[^]*agent-code/);
  expect(loadDirectory(join(cwd, "adispatch")).config.sources.repo.owner).toBe("acme");
  expect(await cli.run(args, { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("nothing was written"),
  });
});

test.each([
  ["--github acme/app", "--agent claude"],
  ["--agent codex", "--github OWNER/REPO"],
  ["--github acme --agent codex", "OWNER/REPO"],
  ["--github acme/app --agent codex --app-id 1", "--installation-id"],
])("init %s writes nothing and says what is missing", async (flags, message) => {
  const cwd = scratchDir();
  const result = await cli.run(["init", ...flags.split(" ")], { cwd });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(cwd, "adispatch"))).toBe(false);
});
