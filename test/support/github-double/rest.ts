// The REST routes, named as in GitHub's OpenAPI description.
import { type App, canSee, demand, Refused, type Token } from "./accounts.ts";
import type { GithubDouble } from "./index.ts";
import { type Issue, type Repo, same, timestamp } from "./model.ts";
import { demandFits, openPull, submitReview } from "./pulls.ts";

export interface Call {
  github: GithubDouble;
  url: URL;
  params: Record<string, string>;
  body: any;
  /** For routes under `/app`, which take a JWT. */
  app: App;
  token: Token;
}

export interface Answer {
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
}

const REPO = "/repos/{owner}/{repo}";
const ISSUE = `${REPO}/issues/{issue_number}`;
const PULL = `${REPO}/pulls/{pull_number}`;
const notFound = () => new Refused(404, "Not Found");

function repoOf({ github, params, token }: Call, permission: string, level: "read" | "write" = "read"): Repo {
  const repo = github.repos.find(({ fullName }) => same(fullName, `${params.owner}/${params.repo}`));
  if (!repo) throw notFound();
  demand(token, repo, permission, level);
  return repo;
}

function issueOf(call: Call, level: "read" | "write" = "read"): Issue {
  const repo = repoOf(call, "metadata");
  const issue = repo.issues.get(Number(call.params.issue_number ?? call.params.pull_number));
  if (!issue) throw notFound();
  demand(call.token, repo, issue.pull ? "pull_requests" : "issues", level);
  if (issue.deleted) throw new Refused(410, "This issue was deleted");
  if (!issue.movedTo) return issue;
  if (!canSee(call.token, issue.movedTo.repo)) throw notFound();
  const location = `${call.github.url}/repos/${issue.movedTo.repo.fullName}/issues/${issue.movedTo.number}`;
  throw new Refused(301, "Moved Permanently", { location });
}

function pullOf(call: Call, level: "read" | "write" = "read"): Issue {
  const issue = issueOf(call, level);
  if (!issue.pull) throw notFound();
  return issue;
}

const pageSizeOf = ({ url }: Call) => Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);

/** GitHub's links name a repository by its id. */
function linkTo(call: Call, changes: Record<string, string>) {
  const next = new URL(call.url);
  next.pathname = next.pathname.replace(/\/repos\/[^/]+\/[^/]+/, `/repositories/${repoOf(call, "metadata").id}`);
  for (const [name, value] of Object.entries(changes)) next.searchParams.set(name, value);
  return { link: `<${next}>; rel="next"` };
}

function paged<T>(call: Call, rows: T[], render: (row: T) => unknown): Answer & { body: unknown[] } {
  const [size, page] = [pageSizeOf(call), Number(call.url.searchParams.get("page") ?? 1)];
  const headers = rows.length > page * size ? linkTo(call, { page: String(page + 1) }) : {};
  return { body: rows.slice((page - 1) * size, page * size).map(render), headers };
}

function inOrder<T>({ url }: Call, oldestFirst: T[]): T[] {
  return url.searchParams.get("direction") === "asc" ? oldestFirst : oldestFirst.toReversed();
}

function listIssues(call: Call): Answer {
  const query = call.url.searchParams;
  const [state, after, page] = [query.get("state") ?? "open", query.get("after"), Number(query.get("page") ?? 1)];
  if (after === null && page >= 100) throw new Refused(422, "Use cursor based pagination for large datasets");
  const labels = query.get("labels")?.split(",") ?? [];
  const rows = inOrder(call, call.github.listed(repoOf(call, "issues"))).filter(
    (issue) => !issue.isGone && (state === "all" || issue.state === state) && labels.every((l) => issue.hasLabel(l)),
  );
  const size = pageSizeOf(call);
  const sign = query.get("direction") === "asc" ? 1 : -1;
  const rest = after === null ? rows.slice((page - 1) * size) : rows.filter(({ id }) => sign * (id - +atob(after)) > 0);
  const headers = rest.length > size ? linkTo(call, { after: btoa(`${rest[size - 1].id}`), page: `${page + 1}` }) : {};
  return { body: rest.slice(0, size).map(call.github.payloads.issue), headers };
}

/** Issues in repositories that the caller may not see are counted in the summary, but left out here. */
function related(call: Call, issues: Issue[]): Answer {
  const visible = issues.filter((issue) => !issue.isGone && canSee(call.token, issue.repo));
  return paged(call, visible, call.github.payloads.issue);
}

function resultsOn(repo: Repo, sha: string, kind: string) {
  const checks = [...repo.issues.values()].find(({ pull }) => pull?.headSha === sha)?.pull.checks ?? [];
  return [...checks].filter(([, check]) => check.kind === kind);
}

function installationOf({ app, params }: Call): App {
  if (String(app.installationId) !== params.installation_id) throw notFound();
  return app;
}

const labelsOn = ({ github }: Call, issue: Issue) => issue.labels.map((l) => github.payloads.label(issue.repo, l));

const routes: Record<string, (call: Call) => Answer> = {
  "GET /app": ({ github, app }) => ({ body: github.payloads.app(app) }),
  "GET /app/installations/{installation_id}": (call) => ({
    body: call.github.payloads.installation(installationOf(call)),
  }),
  "POST /app/installations/{installation_id}/access_tokens": (call) => {
    const { value, expiresAt, permissions } = call.github.accounts.mint(installationOf(call), call.body ?? {});
    const body = { token: value, expires_at: timestamp(expiresAt), permissions: permissions ?? call.app.permissions };
    return { status: 201, body };
  },
  "DELETE /installation/token": ({ token }) => {
    token.revoked = true;
    return { status: 204 };
  },
  "GET /user": ({ github, token }) => {
    if (token.app) throw new Refused(403, "Resource not accessible by integration");
    return { body: github.payloads.profile(token.login) };
  },
  "GET /users/{username}": ({ github, params }) => ({ body: github.payloads.profile(params.username) }),
  [`GET ${REPO}`]: (call) => {
    const repo = repoOf(call, "metadata");
    const role = call.token.app ? "read" : repo.roleOf(call.token.login);
    const permissions = { admin: role === "admin", push: ["write", "maintain", "admin"].includes(role), pull: true };
    const counts = { network_count: 0, subscribers_count: 0, has_discussions: false };
    return { body: { ...call.github.payloads.repository(repo), ...counts, permissions } };
  },
  [`GET ${REPO}/labels`]: (call) => {
    const repo = repoOf(call, "issues");
    return paged(call, repo.labelNames, (name) => call.github.payloads.label(repo, name));
  },
  [`GET ${REPO}/issues`]: listIssues,
  [`GET ${ISSUE}`]: (call) => ({ body: call.github.payloads.issue(issueOf(call)) }),
  [`GET ${ISSUE}/events`]: (call) => {
    const issue = issueOf(call);
    return paged(call, issue.events, (event) => call.github.payloads.event(issue, event));
  },
  [`GET ${ISSUE}/dependencies/blocked_by`]: (call) => related(call, issueOf(call).blockedBy),
  [`GET ${ISSUE}/dependencies/blocking`]: (call) => related(call, issueOf(call).blocking),
  [`POST ${ISSUE}/labels`]: (call) => {
    const issue = issueOf(call, "write");
    for (const name of call.body.labels) issue.addLabel(name, call.token.login);
    return { body: labelsOn(call, issue) };
  },
  [`DELETE ${ISSUE}/labels/{name}`]: (call) => {
    const issue = issueOf(call, "write");
    if (!issue.hasLabel(call.params.name)) throw new Refused(404, "Label does not exist");
    issue.removeLabel(call.params.name, call.token.login);
    return { body: labelsOn(call, issue) };
  },
  [`GET ${ISSUE}/comments`]: (call) => {
    const issue = issueOf(call);
    const listed = issue.comments.filter(({ id }) => !call.github.unlistedComments.has(id));
    return paged(call, listed, (comment) => call.github.payloads.comment(issue, comment));
  },
  [`POST ${ISSUE}/comments`]: (call) => {
    const issue = issueOf(call, "write");
    demandFits(call.body);
    return { status: 201, body: call.github.payloads.comment(issue, issue.comment(call.body.body, call.token.login)) };
  },
  [`PATCH ${REPO}/issues/comments/{comment_id}`]: (call) => {
    const isWanted = ({ id }) => id === Number(call.params.comment_id);
    const issue = [...repoOf(call, "metadata").issues.values()].find(({ comments }) => comments.some(isWanted));
    if (!issue) throw notFound();
    demand(call.token, issue.repo, issue.pull ? "pull_requests" : "issues", "write");
    demandFits(call.body);
    const comment = Object.assign(issue.comments.find(isWanted), { body: call.body.body });
    issue.touch("edited", "issue_comment");
    return { body: call.github.payloads.comment(issue, comment) };
  },
  [`POST ${REPO}/pulls`]: (call) => ({
    status: 201,
    body: call.github.payloads.pull(openPull(repoOf(call, "pull_requests", "write"), call.body, call.token.login)),
  }),
  [`PATCH ${PULL}`]: (call) => {
    const issue = pullOf(call, "write");
    demandFits(call.body);
    issue.edit(call.body, call.token.login);
    return { body: call.github.payloads.pull(issue) };
  },
  [`GET ${PULL}/reviews`]: (call) => {
    const issue = pullOf(call);
    return paged(call, issue.reviews, (review) => call.github.payloads.review(issue, review));
  },
  [`POST ${PULL}/reviews`]: (call) => {
    const issue = pullOf(call, "write");
    return { body: call.github.payloads.review(issue, submitReview(issue, call.body, call.token.login)) };
  },
  [`GET ${PULL}/comments`]: (call) => {
    const issue = pullOf(call);
    const rows = issue.reviews.flatMap((review) => review.onLines.map((comment) => ({ review, comment })));
    return paged(call, rows, ({ review, comment }) => call.github.payloads.lineComment(issue, review, comment));
  },
  [`GET ${REPO}/pulls`]: (call) => {
    const state = call.url.searchParams.get("state") ?? "open";
    const all = call.github.listed(repoOf(call, "pull_requests"));
    const head = call.url.searchParams.get("head");
    const hasHead = ({ pull }: Issue) => head === null || same(head, `${pull.headRepo.owner}:${pull.headRef}`);
    const rows = all.filter((issue) => issue.pull && (state === "all" || issue.state === state) && hasHead(issue));
    return paged(call, inOrder(call, rows), call.github.payloads.pull);
  },
  [`GET ${PULL}`]: (call) => ({ body: call.github.payloads.pull(pullOf(call)) }),
  [`GET ${REPO}/commits/{ref}/check-runs`]: (call) => {
    const repo = repoOf(call, "checks");
    const runs = resultsOn(repo, call.params.ref, "check");
    const { body, headers } = paged(call, runs, (run) => call.github.payloads.checkRun(repo, call.params.ref, ...run));
    return { body: { total_count: runs.length, check_runs: body }, headers };
  },
  [`GET ${REPO}/commits/{ref}/status`]: (call) => {
    const [repo, sha] = [repoOf(call, "statuses"), call.params.ref];
    return { body: call.github.payloads.combinedStatus(repo, sha, resultsOn(repo, sha, "status")) };
  },
  [`GET ${REPO}/activity`]: (call) => {
    const pushes = repoOf(call, "contents").pushes.filter(({ ref }) => ref === call.url.searchParams.get("ref"));
    return paged(call, inOrder(call, pushes), call.github.payloads.push);
  },
  [`GET ${REPO}/collaborators/{username}/permission`]: (call) => {
    const role = repoOf(call, "metadata").roleOf(call.params.username);
    const permission = { maintain: "write", triage: "read" }[role] ?? role;
    const user = { ...call.github.payloads.user(call.params.username), role_name: role };
    return { body: { permission, role_name: role, user } };
  },
};

export const ROUTE_NAMES = Object.keys(routes);

const patterns = ROUTE_NAMES.map((name) => ({
  name,
  pattern: new RegExp(`^${name.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
}));

export function findRoute(method: string, path: string) {
  for (const { name, pattern } of patterns) {
    const match = pattern.exec(`${method} ${path}`);
    if (!match) continue;
    const params = Object.entries(match.groups ?? {}).map(([key, value]) => [key, decodeURIComponent(value)]);
    return { name, params: Object.fromEntries(params), answer: routes[name] };
  }
  return null;
}
