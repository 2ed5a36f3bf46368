// A project whose daemon talks to a GitHub double of its own.
import { test as base } from "../support/e2e.ts";
import { type GithubDouble, type Issue, startGithubDouble } from "../support/github-double/index.ts";
import { freePort } from "../support/free-port.ts";
import { pollOnce, settled } from "../support/polling.ts";
import { type Project, type RunningDaemon, until } from "../support/project.ts";
import { start } from "./checked.ts";
import { comment, hasLabel, relabel, result, sh, workflows } from "./workshop.ts";

export const WEBHOOK_SECRET = "a shared secret";

export const is = (field: string, value: unknown) => ({ field, operator: "equals", value });
export const swap = (from: string, to: string) => relabel({ add: [to], remove: [from] });
export const UNBLOCKED = is("dependencies.blocked", false);

/** A workflow on the source `app` that takes items with this label, and whose worker succeeds at once. */
export function taking(label: string, rest: object = {}, ...clauses: object[]) {
  const filter = clauses.length > 0 ? { all: [hasLabel(label), ...clauses] } : hasLabel(label);
  return { trigger: { type: "source", source: "app" }, filter, max_concurrent: 10, execute: sh("true"), ...rest };
}

/** Moves an item from `todo` through `doing` to `done`, or back after an error. */
export const build = (rest = {}) =>
  taking("todo", {
    identity: "writer",
    execute: sh(result({ result: "success", message: "all green" })),
    on_start: [swap("todo", "doing")],
    on_success: [swap("doing", "done"), comment("Built: {result.message}")],
    on_error: [swap("doing", "todo")],
    ...rest,
  });

export const keyOf = (issue: Issue) => `${issue.repo.name}:${issue.number}`;
export const textsOn = (issue: Issue) => issue.comments.map(({ body }) => body.split("\n\n<!--")[0]);

/** The Apps `reader` and `writer` see acme/app and acme/lib, which are the sources, but not acme/vault. */
export class Site {
  readonly app;
  readonly lib;
  readonly vault;
  readonly reader;
  readonly writer;
  daemon: RunningDaemon;
  webhookUrl: string;
  readonly github: GithubDouble;
  readonly project: Project;

  constructor(github: GithubDouble, project: Project) {
    this.github = github;
    this.project = project;
    [this.app, this.lib] = [github.addRepo("acme/app"), github.addRepo("acme/lib")];
    [this.reader, this.writer] = [github.addApp("reader"), github.addApp("writer")];
    this.vault = github.addRepo("acme/vault");
    Object.assign(project.env, github.env(), { WEBHOOK_SECRET });
  }

  /** Unless `interval` says otherwise, the only polls are the first and those that a test asks for. */
  async start(byId: Record<string, object>, { interval = "1h", webhooks = false, source = {}, files = {} } = {}) {
    const port = webhooks && (await freePort());
    const sourceOn = (repository) => ({ type: "github", owner: "acme", repository, identity: "reader", ...source });
    this.project.write({
      "config.yaml": {
        scheduler: { polling_interval: interval, max_concurrent: 100 },
        lifecycle: { action_retry: { delay: "50ms" } },
        ...(port && { webhooks: { port, secret_env: "WEBHOOK_SECRET" } }),
      },
      "identities.yaml": { identities: { reader: this.reader.identity(), writer: this.writer.identity() } },
      "sources.yaml": { sources: { app: sourceOn("app"), lib: sourceOn("lib") } },
      ...workflows(byId),
      ...files,
    });
    this.webhookUrl = `http://127.0.0.1:${port}/github`;
    await this.restart();
    if (webhooks) this.github.sendWebhooksTo(this.webhookUrl, WEBHOOK_SECRET);
    return this.daemon;
  }

  async restart() {
    await this.daemon?.kill("SIGKILL");
    this.daemon = await start(this.project);
    await this.settled();
    return this.daemon;
  }

  /** Has every source polled and planned once, and gives the requests that this took. */
  poll() {
    return this.during(() => pollOnce(this.daemon));
  }

  settled() {
    return settled(this.daemon);
  }

  /** Waits until the daemon has acted on every webhook so far. */
  async delivered() {
    await this.github.delivered();
    await this.settled();
  }

  /** Makes the changes as of that many seconds ago. GitHub's times are too coarse to order quick ones. */
  ago<T>(seconds: number, change: () => T): T {
    const { github } = this;
    github.now = () => Date.now() - seconds * 1000;
    try {
      return change();
    } finally {
      github.now = Date.now;
    }
  }

  async during(action: () => unknown) {
    const before = this.github.requests.length;
    await action();
    return this.github.requests.slice(before);
  }

  runsOn(issue: Issue, workflow?: string) {
    return this.daemon.runs({ item: keyOf(issue), ...(workflow && { workflow }) });
  }

  /** The detail of the item's `count`th run, once that has ended. */
  async ended(issue: Issue, count = 1) {
    return this.daemon.get(`/runs/${(await this.daemon.endedRuns({ item: keyOf(issue) }, count))[count - 1].id}`);
  }

  async running(issue: Issue) {
    return until(async () => (await this.runsOn(issue)).find(({ status }) => status === "running"));
  }

  decided(workflow: string, issue: Issue, decision: string) {
    return this.daemon.waitForDecision(workflow, keyOf(issue), decision);
  }
}

export const test = base.extend<{ site: Site }>({
  site: async ({ project }, use) => {
    const github = await startGithubDouble();
    await use(new Site(github, project));
    await github.close();
  },
});
