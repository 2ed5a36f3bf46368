// Requests and delay, against a stand-in for GitHub on loopback.
import { setTimeout as sleep } from "node:timers/promises";
import { hasLabel } from "../test/e2e/workshop.ts";
import { freePort } from "../test/support/free-port.ts";
import { type GithubDouble, type Repo, startGithubDouble } from "../test/support/github-double/index.ts";
import { pollOnce, settled } from "../test/support/polling.ts";
import { absolute, type Line, type Row } from "./report.ts";
import { Daemon, using } from "./subject.ts";
import { median, now, repeat } from "./timing.ts";

const SECRET = "a shared secret";

/** A running daemon with one workflow, which takes the unblocked issues that are labelled `todo`. */
async function onGithub<T>(use: (daemon: Daemon, github: GithubDouble, repo: Repo) => Promise<T>): Promise<T> {
  const github = await startGithubDouble();
  const repo = github.addRepo("acme/app");
  const app = github.addApp("reader");
  const webhooks = { port: await freePort(), secret_env: "WEBHOOK_SECRET" };
  const filter = { all: [hasLabel("todo"), { field: "dependencies.blocked", operator: "equals", value: false }] };
  const source = { type: "github", owner: "acme", repository: "app", identity: "reader" };
  return using(new Daemon({ webhooks, scheduler: { polling_interval: "1h" } }), async (daemon) => {
    Object.assign(daemon.project.env, github.env(), { WEBHOOK_SECRET: SECRET });
    daemon.project.write({
      "identities.yaml": { identities: { reader: app.identity() } },
      "sources.yaml": { sources: { app: source } },
    });
    daemon.addWorkflows({ build: daemon.running("stamp", { trigger: { type: "source", source: "app" }, filter }) });
    await daemon.launch();
    await settled(daemon);
    github.sendWebhooksTo(`http://127.0.0.1:${webhooks.port}/github`, SECRET);
    return use(daemon, github, repo);
  }).finally(() => github.close());
}

function idlePoll(waiting: number): Promise<Line> {
  return onGithub(async (daemon, github, repo) => {
    github.sendWebhooksTo(null);
    const blocker = repo.addIssue();
    for (let count = 0; count < waiting; count++) repo.addIssue({ labels: ["todo"] }).blockBy(blocker);
    await repeat(2, () => pollOnce(daemon));
    github.requests.length = 0;
    await pollOnce(daemon);
    return {
      measure: `GitHub requests in an idle poll, ${waiting} items waiting on a blocker`,
      daemon: `${github.requests.length}, using ${github.quotaSpent()} of the quota`,
      target: "no quota",
      met: github.quotaSpent() === 0,
    };
  });
}

export const requests: Row = async () => [await idlePoll(3), await idlePoll(250)];

export const webhook: Row = (rounds) =>
  onGithub(async (daemon, _github, repo) => {
    const delays = await repeat(10 * rounds, async (index) => {
      const issue = repo.addIssue();
      await sleep(100);
      const labelledAt = now();
      issue.addLabel("todo");
      return (await daemon.stamps(index + 1)).at(-1) - labelledAt;
    });
    return [absolute("Label to the worker's stamp by webhook, median", median(delays), " ms", { atMost: 100 })];
  });
