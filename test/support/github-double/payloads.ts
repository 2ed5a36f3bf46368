// The double's objects in GitHub's REST formats, with every property that its OpenAPI description requires.
import type { App } from "./accounts.ts";
import type { Issue, Repo } from "./model.ts";
import type { Check, Review } from "./shapes.ts";

const WEB = "https://github.example";
const LONG_AGO = "2020-01-01T00:00:00Z";

const urls = (base: string, names: string) =>
  Object.fromEntries(names.split(" ").map((name) => [`${name}_url`, `${base}/${name}`]));
const each = (names: string, value: unknown) => Object.fromEntries(names.split(" ").map((name) => [name, value]));
const idOf = (text: string) => [...text].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 1e9, 7);

export function summaryOf(issue: Issue) {
  const [blockedBy, blocking] = [issue.blockedBy, issue.blocking].map((all) => all.filter(({ isGone }) => !isGone));
  const open = (issues: Issue[]) => issues.filter(({ state }) => state === "open").length;
  return {
    blocked_by: open(blockedBy),
    blocking: open(blocking),
    total_blocked_by: blockedBy.length,
    total_blocking: blocking.length,
  };
}

export function createPayloads(api: string, apps: App[], summary: (issue: Issue) => object | undefined) {
  const repoUrl = (repo: Repo) => `${api}/repos/${repo.fullName}`;
  const issueUrl = (issue: Issue) => `${repoUrl(issue.repo)}/issues/${issue.number}`;
  const node = (id: number) => ({ id, node_id: `N_${id}` });

  function user(login: string) {
    const url = `${api}/users/${encodeURIComponent(login)}`;
    return {
      ...node(idOf(login)),
      ...urls(url, "avatar events followers following gists html organizations received_events"),
      ...urls(url, "repos starred subscriptions"),
      login,
      url,
      gravatar_id: "",
      site_admin: false,
      type: login.endsWith("[bot]") ? "Bot" : "User",
    };
  }

  const app = ({ appId, slug, account, permissions }: App) => ({
    ...node(appId),
    ...urls(`${WEB}/apps/${slug}`, "external html"),
    ...each("created_at updated_at", LONG_AGO),
    slug,
    name: slug,
    description: null,
    owner: user(account),
    permissions,
    events: [],
  });

  function via(login: string) {
    const found = apps.find((candidate) => candidate.login === login);
    return found ? app(found) : null;
  }

  const label = (repo: Repo, name: string) => ({
    ...node(idOf(name)),
    ...each("archived_at archived_by", null),
    url: `${repoUrl(repo)}/labels/${encodeURIComponent(name)}`,
    name,
    description: "",
    color: "ededed",
    default: false,
  });

  const repository = (repo: Repo) => ({
    ...node(repo.id),
    ...urls(repoUrl(repo), "archive assignees blobs branches collaborators comments commits compare contents clone"),
    ...urls(repoUrl(repo), "contributors deployments downloads events forks git_commits git_refs git_tags hooks git"),
    ...urls(repoUrl(repo), "issue_comment issue_events issues keys labels languages merges milestones notifications"),
    ...urls(repoUrl(repo), "pulls releases stargazers statuses subscribers subscription tags teams trees ssh svn html"),
    ...each("description homepage language mirror_url license", null),
    ...each("fork archived disabled has_downloads has_wiki has_pages", false),
    ...each("has_issues has_projects", true),
    ...each("forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count", 0),
    ...each("pushed_at created_at updated_at", LONG_AGO),
    url: repoUrl(repo),
    name: repo.name,
    full_name: repo.fullName,
    owner: user(repo.owner),
    private: !repo.isPublic,
    default_branch: repo.defaultBranch,
  });

  const milestone = (repo: Repo, title: string) => ({
    ...node(idOf(title)),
    ...urls(`${repoUrl(repo)}/milestones/1`, "html labels"),
    ...each("creator description due_on closed_at", null),
    ...each("number open_issues closed_issues", 1),
    ...each("created_at updated_at", LONG_AGO),
    url: `${repoUrl(repo)}/milestones/1`,
    state: "open",
    title,
  });

  const common = (issue: Issue) => ({
    id: issue.id,
    node_id: issue.nodeId,
    number: issue.number,
    html_url: issue.url,
    title: issue.title,
    body: issue.body,
    state: issue.state,
    locked: false,
    user: user(issue.author),
    labels: issue.labels.map((name) => label(issue.repo, name)),
    assignee: null,
    assignees: issue.assignees.map(user),
    milestone: issue.milestone === null ? null : milestone(issue.repo, issue.milestone),
    comments: issue.comments.length,
    // It says nothing about rights, so everyone gets the value that looks most like them.
    author_association: "MEMBER",
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.state === "closed" ? issue.updatedAt : null,
  });

  return {
    user,
    app,
    label,
    repository,

    profile: (login: string) => ({
      ...user(login),
      ...each("bio blog company email hireable location name", null),
      ...each("followers following public_gists public_repos", 0),
      ...each("created_at updated_at", LONG_AGO),
    }),

    installation: (installed: App) => ({
      ...urls(`${api}/app/installations/${installed.installationId}`, "access_tokens repositories html"),
      ...each("single_file_name suspended_by suspended_at", null),
      ...each("created_at updated_at", LONG_AGO),
      id: installed.installationId,
      app_id: installed.appId,
      app_slug: installed.slug,
      // The description asks for a user and an enterprise in one.
      account: {
        ...user(installed.account),
        ...each("name slug", installed.account),
        ...each("created_at updated_at", null),
      },
      target_id: idOf(installed.account),
      target_type: "Organization",
      repository_selection: "selected",
      permissions: installed.permissions,
      events: [],
    }),

    issue: (issue: Issue) => ({
      ...common(issue),
      ...urls(issueUrl(issue), "comments events labels"),
      url: issueUrl(issue),
      repository_url: repoUrl(issue.repo),
      state_reason: issue.stateReason,
      type: issue.issueType === null ? null : { ...node(1), name: issue.issueType, description: null },
      ...(issue.pull
        ? { draft: issue.pull.draft, pull_request: { ...urls(issue.url, "diff html patch"), url: issueUrl(issue) } }
        : { issue_dependencies_summary: summary(issue) }),
    }),

    pull(issue: Issue) {
      const { pull, repo } = issue;
      const url = `${repoUrl(repo)}/pulls/${issue.number}`;
      const end = (at: Repo, ref: string, sha: string) => ({
        label: ref,
        ref,
        sha,
        repo: repository(at),
        user: user(at.owner),
      });
      return {
        ...common(issue),
        ...urls(url, "comments commits diff issue patch review_comment review_comments statuses"),
        ...each("merge_commit_sha merged_at auto_merge mergeable merged_by", null),
        ...each("additions deletions changed_files commits review_comments", 1),
        _links: each("comments commits statuses html issue review_comments review_comment self", { href: url }),
        url,
        draft: pull.draft,
        merged: pull.merged,
        mergeable_state: "unknown",
        maintainer_can_modify: false,
        head: end(pull.headRepo, pull.headRef, pull.headSha),
        base: end(repo, pull.baseRef, "0".repeat(40)),
      };
    },

    comment: (issue: Issue, { id, body, author, at }: Issue["comments"][number]) => ({
      ...node(id),
      ...each("created_at updated_at", at),
      url: `${repoUrl(issue.repo)}/issues/comments/${id}`,
      html_url: `${issue.url}#issuecomment-${id}`,
      issue_url: issueUrl(issue),
      body,
      user: user(author),
      performed_via_github_app: via(author),
    }),

    review: (issue: Issue, { id, by, at, state, body, sha }: Review) => ({
      ...node(id),
      _links: each("html pull_request", { href: issue.url }),
      html_url: `${issue.url}#pullrequestreview-${id}`,
      pull_request_url: `${repoUrl(issue.repo)}/pulls/${issue.number}`,
      submitted_at: state === "PENDING" ? undefined : at,
      author_association: "MEMBER",
      commit_id: sha,
      user: user(by),
      state,
      body,
    }),

    lineComment: (issue: Issue, review: Review, { id, path, line, body }: Review["onLines"][number]) => ({
      ...node(id),
      ...each("url html_url pull_request_url", `${issue.url}#discussion_r${id}`),
      ...each("commit_id original_commit_id", review.sha),
      ...each("created_at updated_at", review.at),
      _links: each("self html pull_request", { href: issue.url }),
      pull_request_review_id: review.id,
      author_association: "MEMBER",
      diff_hunk: "@@ -1 +1 @@",
      user: user(review.by),
      path,
      line,
      body,
    }),

    event: (issue: Issue, { id, event, by, at, label: name, rename }: Issue["events"][number]) => ({
      ...node(id),
      ...each("commit_id commit_url", null),
      url: `${repoUrl(issue.repo)}/issues/events/${id}`,
      actor: user(by),
      event,
      created_at: at,
      performed_via_github_app: via(by),
      label: name === undefined ? undefined : { name, color: "ededed" },
      rename,
    }),

    push: ({ id, ref, sha, by, at }: Repo["pushes"][number]) => ({
      ...node(id),
      ref,
      before: "0".repeat(40),
      after: sha,
      timestamp: at,
      activity_type: "push",
      actor: user(by),
    }),

    checkRun: (repo: Repo, sha: string, name: string, { result, output, at }: Check) => ({
      ...node(idOf(name)),
      ...each("details_url external_id started_at check_suite app", null),
      html_url: `${WEB}/${repo.fullName}/runs/${idOf(name)}`,
      completed_at: result === "pending" ? null : at,
      url: `${repoUrl(repo)}/check-runs/${idOf(name)}`,
      name,
      head_sha: sha,
      status: result === "pending" ? "in_progress" : "completed",
      conclusion: result === "pending" ? null : result,
      output: { ...each("title text", null), summary: output, annotations_count: 0, annotations_url: repoUrl(repo) },
      pull_requests: [],
    }),

    combinedStatus(repo: Repo, sha: string, results: [name: string, check: Check][]) {
      const states = results.map(([, { result }]) => result);
      const settled = states.length > 0 && !states.includes("pending") ? "success" : "pending";
      return {
        ...each("url commit_url", `${repoUrl(repo)}/commits/${sha}`),
        sha,
        state: states.includes("failure") || states.includes("error") ? "failure" : settled,
        total_count: results.length,
        repository: { ...repository(repo), license: undefined },
        statuses: results.map(([context, { result: state, output, at }]) => ({
          ...node(idOf(context)),
          ...each("target_url avatar_url", null),
          ...each("created_at updated_at", at),
          description: output,
          url: `${repoUrl(repo)}/statuses/${sha}`,
          context,
          state,
        })),
      };
    },
  };
}
