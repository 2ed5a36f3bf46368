import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished } from "vitest";
import { test } from "../e2e/on-github.ts";
import { coder, done, pullsOf } from "../e2e/with-agents.ts";
import { until } from "../support/project.ts";
import { installAgentClis, MADE_UP_KEY, offlineAgents } from "../support/real-agents.ts";

beforeAll(() => void installAgentClis(), 600_000);

const CLIS = {
  claude: { login: "ANTHROPIC_API_KEY", shell: (command) => ({ tool: "Bash", input: { command } }) },
  codex: {
    login: "CODEX_API_KEY",
    shell: (cmd) => ({ tool: "exec", input: `text(await tools.exec_command(${JSON.stringify({ cmd })}))` }),
  },
};

test.for(Object.keys(CLIS))(
  "%s takes a label to a tested pull request, and follows up",
  async (name, { site, project }) => {
    const { login, shell } = CLIS[name];
    const offline = await offlineAgents();
    onTestFinished(() => offline.close());
    Object.assign(project.env, offline.env, { [login]: MADE_UP_KEY });
    const git = site.github.addGit(site.app, join(project.dir, "remote"));
    const issue = site.app.addIssue({ title: "/usage is not blue", labels: ["code"] });
    const paint = (colour) => [shell(`echo ${colour} >colour`), { answer: done(`It is ${colour}.`) }];
    offline.model.play([...paint("red"), ...paint("blue"), ...paint("dark-blue")]);
    const execute = {
      agent: { name, prompt: "{item.title}", price: { input: 100, output: 0 } },
      verify: { run: "grep blue colour || { echo wrong-colour; exit 1; }", attempts: 2 },
      secrets: { [login]: { env: login } },
    };
    const daemon = await site.start({ coder: coder(execute, { follow_up: {} }) });

    // Each model call costs $0.10.
    const run = await site.ended(issue);
    expect(run).toMatchObject({ resultMessage: "It is blue.", costUsd: 0.4, pullRequest: { status: "opened" } });
    const [pull] = pullsOf(site.app);
    expect(git.read(pull.pull.headRef, "colour")).toBe("blue\n");
    expect(git.paths(pull.pull.headRef)).toEqual(["README.md", "colour"]);
    expect(await daemon.logOf(run.id)).toMatch(/echo red >colour[^]*wrong-colour[^]*echo blue >colour/);

    pull.review("CHANGES_REQUESTED", "Make it darker.");
    await site.poll();
    expect(await site.ended(issue, 2)).toMatchObject({ costUsd: 0.2, pullRequest: { status: "updated" } });
    expect(git.read(pull.pull.headRef, "colour")).toBe("dark-blue\n");
    expect(JSON.stringify(offline.model.requests.at(-1).body)).toMatch(/is not blue.*wrong-colour.*Make it darker/);
  },
);

test("a claude run that is stopped is charged what it spent, with no price set", async ({ site, project }) => {
  const offline = await offlineAgents();
  onTestFinished(() => offline.close());
  Object.assign(project.env, offline.env, { ANTHROPIC_API_KEY: MADE_UP_KEY });
  const issue = site.app.addIssue({ labels: ["code"] });
  const mark = join(offline.root, "busy");
  offline.model.play([CLIS.claude.shell(`touch ${mark}; until false; do sleep 1; done`)]);
  const daemon = await site.start({ coder: coder({ checkout: false }, { on_success: [] }) });
  await until(() => existsSync(mark));
  await daemon.post(`/runs/${(await site.running(issue)).id}/cancel`);
  const run = await site.ended(issue);
  expect(run.status).toBe("cancelled");
  expect(run.costUsd).toBeGreaterThan(0);
  expect(await daemon.logOf(run.id)).toContain("It was interrupted");
});
