/**
 * A stand-in for GitHub on a loopback port. It needs no test runner.
 *
 *   const github = await startGithubDouble();
 *   const repo = github.addRepo("acme/app");
 *   const coder = github.addApp("coder");          // installed on the repositories so far
 *   const issue = repo.addIssue({ labels: ["ready"] });
 *   // Start the daemon with `github.env()`, and `coder.identity()` in identities.yaml.
 *   // Then look at issue.labels, issue.comments, coder.tokens and github.requests.
 *   await github.close();
 */
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Accounts, App, type Permissions, USUAL_PERMISSIONS } from "./accounts.ts";
import { Board, type BoardFields } from "./board.ts";
import { type Files, GitRepo } from "./git.ts";
import { type Issue, Repo, type World } from "./model.ts";
import { createPayloads, summaryOf } from "./payloads.ts";
import { type Fault, handle, type LoggedRequest, type Match, matches } from "./server.ts";

export { MAINTAINER } from "./model.ts";
export type { App, Board, Issue, LoggedRequest, Repo };

interface DoubleOptions {
  clock?: { now(): number };
  port?: number;
  /** `/api/v3` makes it a GitHub Enterprise Server. */
  basePath?: string;
  apiVersions?: string[];
  /** Keeps each reply's body in `requests`. */
  keepReplies?: boolean;
}

export async function startGithubDouble(options: DoubleOptions = {}): Promise<GithubDouble> {
  const github = new GithubDouble(options);
  await github.listen(options.port ?? 0);
  return github;
}

export class GithubDouble implements World {
  url: string;
  payloads: ReturnType<typeof createPayloads>;
  readonly basePath: string;
  readonly apiVersions: string[];
  readonly keepReplies: boolean;
  readonly accounts = new Accounts(this);
  readonly repos: Repo[] = [];
  readonly boards: Board[] = [];
  /** Every request so far. A test may empty it. */
  readonly requests: LoggedRequest[] = [];
  readonly faults: Fault[] = [];
  /** False leaves out `issue_dependencies_summary`, as older Enterprise servers do. */
  hasDependencies = true;
  /** Comments that their item counts already, but its list does not show yet. */
  readonly unlistedComments = new Set<number>();
  private readonly clock: { now(): number };
  private lastId = 1000;
  private frozenLists: Map<Repo, Issue[]> | null = null;
  private frozenSummaries: Map<Issue, object> | null = null;
  private webhook: { url: string; secret: string } | null = null;
  private readonly deliveries: Promise<number | null>[] = [];
  private readonly server = createServer({ keepAliveTimeout: 60_000 }, (request, response) =>
    handle(this, request, response).catch((error) =>
      response.writeHead(500).end(JSON.stringify({ message: error.stack })),
    ),
  );

  constructor(options: DoubleOptions) {
    this.clock = options.clock ?? Date;
    this.basePath = options.basePath ?? "";
    this.apiVersions = options.apiVersions ?? ["2022-11-28", "2026-03-10"];
    this.keepReplies = options.keepReplies ?? false;
  }

  async listen(port = Number(new URL(this.url).port)) {
    await once(this.server.listen(port, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.basePath}`;
    const summary = (issue: Issue) => this.frozenSummaries?.get(issue) ?? summaryOf(issue);
    this.payloads = createPayloads(this.url, this.accounts.apps, (i) =>
      this.hasDependencies ? summary(i) : undefined,
    );
  }

  /** Connections are refused from now on; `listen()` brings it back with all that it held. */
  async close() {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  /** `GITHUB_API_URL` and every App's key. */
  env(): Record<string, string> {
    const keys = this.accounts.apps.map((app) => [app.keyEnv, app.privateKey]);
    return { GITHUB_API_URL: this.url, ...Object.fromEntries(keys) };
  }

  /** Private by default, so that it is hidden from an App that is not installed on it. */
  addRepo(fullName: string, { isPublic = false } = {}): Repo {
    this.repos.push(new Repo(this, fullName, isPublic));
    return this.repos.at(-1);
  }

  /** Gives the repository a real one in `dir`, which the test removes, with `files` as its first commit. */
  addGit(repo: Repo, dir: string, files: Files = { "README.md": "Hello\n" }): GitRepo {
    repo.git = new GitRepo(repo, dir, `${new URL(this.url).origin}/${repo.fullName}.git`);
    if (Object.keys(files).length > 0) repo.git.commit(repo.defaultBranch, files, { message: "Start" });
    return repo.git;
  }

  addApp(
    slug: string,
    given: { repos?: Repo[]; permissions?: Permissions; appId?: number; installationId?: number } = {},
  ) {
    const { repos = this.repos, appId = this.nextId(), installationId = this.nextId() } = given;
    const permissions = { metadata: "read" as const, ...(given.permissions ?? USUAL_PERMISSIONS) };
    const app = new App(slug, appId, installationId, repos[0]?.owner ?? "acme", new Set(repos), permissions);
    this.accounts.apps.push(app);
    return app;
  }

  /** A personal token, with the rights of that login's role in each repository. */
  addToken(login: string): string {
    return this.accounts.addUserToken(login);
  }

  addBoard(owner: string, number: number, fields: BoardFields): Board {
    this.boards.push(new Board(owner, number, fields));
    return this.boards.at(-1);
  }

  requestsTo(match: Match): LoggedRequest[] {
    return this.requests.filter((request) => matches(match, request));
  }

  /** Primary quota spent by all callers, REST and GraphQL together. */
  quotaSpent(): number {
    return this.requests.filter(({ counted }) => counted).length;
  }

  /** Answers with an error. Like the other faults, it gives a function that ends it. */
  fail(
    match: Match,
    { status = 503, message = "Server Error", headers = {}, times = Infinity, afterEffect = false } = {},
  ) {
    return this.inject({ match, times, afterEffect, answer: { status, headers, body: { message } } });
  }

  /** Cuts the connection without doing anything. */
  outage(match: Match = "", times = Infinity) {
    return this.inject({ match, times });
  }

  /** Carries the request out, then cuts the connection. */
  loseReply(match: Match, times = 1) {
    return this.inject({ match, times, afterEffect: true });
  }

  /** For the primary limit, set `app.quotas.core.used` or `.limit`. */
  secondaryLimit(match: Match, { retryAfter = null as number | null, status = 403, times = 1 } = {}) {
    const headers = retryAfter === null ? {} : { "retry-after": String(retryAfter) };
    return this.fail(match, { status, times, headers, message: "You have exceeded a secondary rate limit." });
  }

  /** Keeps requests waiting until `release()`. `reached` settles when the first has come in. */
  hold(match: Match, { times = Infinity, afterEffect = false } = {}) {
    let arrive: () => void;
    let open: () => void;
    const reached = new Promise<void>((resolve) => (arrive = resolve));
    const opened = new Promise<void>((resolve) => (open = resolve));
    const end = this.inject({ match, times, afterEffect, until: () => (arrive(), opened) });
    return { reached, release: () => (end(), open()) };
  }

  /** Lists show the items as they are now, until the function that it gives is called. */
  lagLists() {
    const copyOf = (issue: Issue) =>
      Object.assign(Object.create(Object.getPrototypeOf(issue)), issue, {
        labels: [...issue.labels],
        comments: [...issue.comments],
        blockedBy: [...issue.blockedBy],
        pull: issue.pull && { ...issue.pull },
      });
    this.frozenLists = new Map(this.repos.map((repo) => [repo, [...repo.issues.values()].map(copyOf)]));
    return () => void (this.frozenLists = null);
  }

  /** The same for the issues' counts of blockers. */
  lagSummaries() {
    const issues = this.repos.flatMap((repo) => [...repo.issues.values()]);
    this.frozenSummaries = new Map(issues.map((issue) => [issue, summaryOf(issue)]));
    return () => void (this.frozenSummaries = null);
  }

  /** GitHub's times have whole seconds. On a real clock, this puts the next change clearly after the last. */
  async nextSecond() {
    const second = Math.floor(this.now() / 1000);
    while (Math.floor(this.now() / 1000) === second) await sleep(1000 - (this.now() % 1000));
  }

  /** From now on each change is delivered there, signed. `null` stops that, which is how deliveries get lost. */
  sendWebhooksTo(url: string | null, secret = "") {
    this.webhook = url === null ? null : { url, secret };
  }

  /** The statuses of all deliveries so far, once they are answered; `null` for one that could not connect. */
  delivered(): Promise<(number | null)[]> {
    return Promise.all(this.deliveries);
  }

  /** Sends a delivery about the issue. Changes do so themselves; call it for a duplicate or a late one. */
  changed(event: string, action: string, issue: Issue, blocker?: Issue) {
    if (!this.webhook) return;
    const { payloads } = this;
    const subjects = {
      pull_request: () => ({ number: issue.number, pull_request: payloads.pull(issue) }),
      pull_request_review: () => ({ pull_request: payloads.pull(issue) }),
      check_suite: () => ({ check_suite: { head_sha: issue.pull.headSha } }),
      issue_dependencies: () => ({ blocked_issue: payloads.issue(issue), blocking_issue: payloads.issue(blocker) }),
    };
    const subject = subjects[event]?.() ?? { issue: payloads.issue(issue) };
    const body = JSON.stringify({ action, ...subject, repository: payloads.repository(issue.repo) });
    const headers = {
      "content-type": "application/json",
      "x-github-event": event,
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": `sha256=${createHmac("sha256", this.webhook.secret).update(body).digest("hex")}`,
    };
    const sending = fetch(this.webhook.url, { method: "POST", headers, body });
    this.deliveries.push(sending.then(async (reply) => (await reply.text(), reply.status)).catch(() => null));
  }

  listed(repo: Repo): Issue[] {
    return this.frozenLists?.get(repo) ?? [...repo.issues.values()];
  }

  now() {
    return this.clock.now();
  }

  nextId() {
    return ++this.lastId;
  }

  private inject(fault: Fault) {
    this.faults.push(fault);
    return () => void (fault.times = 0);
  }
}
