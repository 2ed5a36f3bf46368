// A site whose repositories are real git remotes, and whose daemon finds scripted agents on its PATH.
import { join } from "node:path";
import { vi } from "vitest";
import { fakeAgents } from "../support/fake-agents.ts";
import type { Repo } from "../support/github-double/index.ts";
import type { Project, RunningDaemon } from "../support/project.ts";
import { test as base, taking } from "./on-github.ts";
import { comment, relabel } from "./workshop.ts";

// Each of these tests starts dozens of processes, so more of them at once only makes each one slower.
vi.setConfig({ maxConcurrency: 3, testTimeout: 180_000 });

export const API_KEY = "sk-made-up-for-tests-0123456789";
export const LOGIN = { ANTHROPIC_API_KEY: { env: "ANTHROPIC_API_KEY" } };

export function installAgents(project: Project) {
  const agents = fakeAgents(join(project.dir, "agents"));
  Object.assign(project.env, { PATH: `${agents.bin}:${project.env.PATH}`, ANTHROPIC_API_KEY: API_KEY });
  return agents;
}

export const test = base.extend<{ agents: ReturnType<typeof fakeAgents> }>({
  agents: async ({ site, project }, use) => {
    site.github.addGit(site.app, join(project.dir, "remotes/app"));
    await use(installAgents(project));
  },
});

export const done = (message = "Done.", outcome?: string) => ({ result: "success", outcome, message });
export const claude = (more = {}) => ({ name: "claude", prompt: "Do {item.title}", ...more });

/** Takes issues labelled `code` to a pull request. */
export const coder = (execute = {}, rest = {}) =>
  taking("code", {
    identity: "writer",
    execute: { checkout: true, agent: claude(), secrets: LOGIN, ...execute },
    on_start: [relabel({ remove: ["code"] })],
    on_success: [
      { type: "source.pull_request" },
      { ...comment("{pull_request.status} {pull_request.url}"), key: "status" },
    ],
    on_failure: [comment("Failed: {result.message}")],
    ...rest,
  });

export const pullsOf = (repo: Repo) => [...repo.issues.values()].filter(({ pull }) => pull);

/** The texts of the notifications of this type, oldest first. */
export async function told(daemon: RunningDaemon, type: string): Promise<string[]> {
  const { notifications } = await daemon.get("/notifications");
  return notifications.flatMap(({ eventType, text }) => (eventType === type ? text : [])).reverse();
}
