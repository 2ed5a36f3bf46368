// What the double's GitHub holds. Tests change it through these methods, as people would on the website.
import { createHash } from "node:crypto";
import type { GitRepo } from "./git.ts";
import type { Check, IssueSeed, PullSeed, Review } from "./shapes.ts";

/** Has admin rights everywhere, and is whoever acts when a test names nobody. */
export const MAINTAINER = "maintainer";

type Role = "admin" | "maintain" | "write" | "triage" | "read" | "none";

export interface World {
  repos: Repo[];
  now(): number;
  nextId(): number;
  changed(event: string, action: string, issue: Issue, blocker?: Issue): void;
}

export const same = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

export class Repo {
  readonly id: number;
  readonly owner: string;
  readonly name: string;
  readonly issues = new Map<number, Issue>();
  readonly roles = new Map<string, Role>([[MAINTAINER, "admin"]]);
  /** Labels keep the spelling that they were created with. */
  readonly labelNames: string[] = [];
  readonly pushes: { id: number; ref: string; sha: string; by: string; at: string }[] = [];
  git: GitRepo | null = null;
  defaultBranch = "main";
  branches = ["main"];
  /** Oldest first. */
  tags: string[] = [];
  readonly world: World;
  readonly fullName: string;
  isPublic: boolean;

  constructor(world: World, fullName: string, isPublic: boolean) {
    this.world = world;
    this.fullName = fullName;
    this.isPublic = isPublic;
    this.id = world.nextId();
    [this.owner, this.name] = fullName.split("/");
  }

  setRole(login: string, role: Role) {
    this.roles.set(login.toLowerCase(), role);
  }

  roleOf(login: string): Role {
    return this.roles.get(login.toLowerCase()) ?? (this.isPublic ? "read" : "none");
  }

  issue(number: number | string): Issue {
    const issue = this.issues.get(Number(number));
    if (!issue) throw new Error(`${this.fullName} has no issue ${number}`);
    return issue;
  }

  addIssue(seed: IssueSeed = {}): Issue {
    return this.open(new Issue(this, seed), seed);
  }

  addPull(seed: PullSeed = {}): Issue {
    const issue = new Issue(this, seed);
    const { draft = false, headRef = `change-${issue.number}`, baseRef = "main", fork = this, closes = [] } = seed;
    issue.pull = { draft, headRef, baseRef, headRepo: fork, headSha: "", merged: false, closes, checks: new Map() };
    issue.moveHead(issue.author);
    return this.open(issue, seed);
  }

  private open(issue: Issue, seed: IssueSeed): Issue {
    this.issues.set(issue.number, issue);
    issue.touch("opened");
    for (const label of seed.labels ?? []) issue.addLabel(label, issue.author);
    return issue;
  }
}

export class Issue {
  readonly id: number;
  readonly number: number;
  readonly author: string;
  readonly createdAt: string;
  updatedAt: string;
  title: string;
  body: string | null;
  state = "open";
  stateReason: string | null = null;
  labels: string[] = [];
  assignees: string[];
  milestone: string | null;
  issueType: string | null;
  comments: { id: number; body: string; author: string; at: string }[] = [];
  events: { id: number; event: string; by: string; at: string; label?: string; rename?: object }[] = [];
  reviews: Review[] = [];
  bodyEdits: { by: string; at: string }[] = [];
  blockedBy: Issue[] = [];
  blocking: Issue[] = [];
  linkedBranches: { name: string; repo: Repo }[] = [];
  movedTo: Issue | null = null;
  deleted = false;
  pull: {
    draft: boolean;
    headRef: string;
    baseRef: string;
    headRepo: Repo;
    headSha: string;
    merged: boolean;
    closes: Issue[];
    checks: Map<string, Check>;
  } | null = null;
  readonly repo: Repo;

  constructor(repo: Repo, seed: IssueSeed) {
    this.repo = repo;
    this.id = repo.world.nextId();
    this.number = repo.issues.size + 1;
    this.author = seed.author ?? MAINTAINER;
    this.createdAt = this.updatedAt = this.time();
    this.title = seed.title ?? `Item ${this.number}`;
    this.body = seed.body ?? null;
    this.assignees = seed.assignees ?? [];
    this.milestone = seed.milestone ?? null;
    this.issueType = seed.issueType ?? null;
  }

  get url() {
    return `https://github.example/${this.repo.fullName}/${this.pull ? "pull" : "issues"}/${this.number}`;
  }

  get nodeId() {
    return `${this.pull ? "PR" : "I"}_${this.id}`;
  }

  get isGone() {
    return this.deleted || this.movedTo !== null;
  }

  hasLabel(name: string) {
    return this.labels.some((label) => same(label, name));
  }

  addLabel(name: string, by = MAINTAINER) {
    if (this.hasLabel(name)) return;
    const known = this.repo.labelNames.find((label) => same(label, name));
    if (!known) this.repo.labelNames.push(name);
    this.labels.push(known ?? name);
    this.record("labeled", by, { label: known ?? name });
  }

  removeLabel(name: string, by = MAINTAINER) {
    const label = this.labels.find((candidate) => same(candidate, name));
    if (label === undefined) return;
    this.labels = this.labels.filter((candidate) => candidate !== label);
    this.record("unlabeled", by, { label });
  }

  close(by = MAINTAINER, reason = "completed") {
    [this.state, this.stateReason] = ["closed", this.pull ? null : reason];
    this.record("closed", by);
  }

  reopen(by = MAINTAINER) {
    [this.state, this.stateReason] = ["open", this.pull ? null : "reopened"];
    this.record("reopened", by);
  }

  merge(by = MAINTAINER) {
    this.pull.merged = true;
    this.close(by);
  }

  /** A new title leaves an event; a new body shows only in GraphQL. */
  edit({ title, body }: { title?: string; body?: string }, by = this.author) {
    if (title !== undefined) {
      this.events.push({ ...this.stamp(by), event: "renamed", rename: { from: this.title, to: title } });
      this.title = title;
    }
    if (body !== undefined) {
      this.bodyEdits.push({ by, at: this.time() });
      this.body = body;
    }
    this.touch("edited");
  }

  /** `by` may be an App's `login`. */
  comment(body: string, by = MAINTAINER) {
    const comment = { id: this.repo.world.nextId(), body, author: by, at: this.time() };
    this.comments.push(comment);
    this.touch("created", "issue_comment");
    return comment;
  }

  review(state: Review["state"], body = "", by = MAINTAINER, onLines: Omit<Review["onLines"][0], "id">[] = []) {
    const lines = onLines.map((comment) => ({ ...comment, id: this.repo.world.nextId() }));
    this.reviews.push({ ...this.stamp(by), state, body, sha: this.pull.headSha, onLines: lines });
    this.touch("submitted", "pull_request_review");
    return this.reviews.at(-1);
  }

  /** Like `unblock`, it leaves `updated_at` alone. */
  blockBy(blocker: Issue) {
    this.blockedBy.push(blocker);
    blocker.blocking.push(this);
    this.repo.world.changed("issue_dependencies", "blocked_by_added", this, blocker);
  }

  unblock(blocker: Issue) {
    this.blockedBy = this.blockedBy.filter((issue) => issue !== blocker);
    blocker.blocking = blocker.blocking.filter((issue) => issue !== this);
    this.repo.world.changed("issue_dependencies", "blocked_by_removed", this, blocker);
  }

  linkBranch(name: string, repo = this.repo) {
    this.linkedBranches.push({ name, repo });
  }

  transferTo(repo: Repo): Issue {
    this.movedTo = repo.addIssue({ title: this.title, body: this.body, author: this.author, labels: this.labels });
    this.touch("transferred");
    return this.movedTo;
  }

  delete() {
    this.deleted = true;
    this.touch("deleted");
  }

  /** A new head commit, without checks. Gives its SHA. */
  push(by = this.author): string {
    this.moveHead(by);
    this.touch("synchronize");
    return this.pull.headSha;
  }

  /** `result` is `pending` or a conclusion such as `success` or `failure`. It leaves `updated_at` alone. */
  setCheck(name: string, result: string, kind: Check["kind"] = "check", output: string | null = null) {
    this.pull.checks.set(name, { kind, result, output, at: this.time() });
    this.repo.world.changed("check_suite", "completed", this);
  }

  moveHead(by: string) {
    const stamp = this.stamp(by);
    this.pull.headSha = this.repo.git?.adoptHead(this) ?? createHash("sha1").update(String(stamp.id)).digest("hex");
    this.pull.checks.clear();
    this.pull.headRepo.pushes.push({ ...stamp, ref: `refs/heads/${this.pull.headRef}`, sha: this.pull.headSha });
  }

  touch(action: string, event = this.pull ? "pull_request" : "issues") {
    this.updatedAt = this.time();
    this.repo.world.changed(event, action, this);
  }

  private record(event: string, by: string, details = {}) {
    this.events.push({ ...this.stamp(by), event, ...details });
    this.touch(event);
  }

  private stamp(by: string) {
    return { id: this.repo.world.nextId(), by, at: this.time() };
  }

  private time() {
    return timestamp(this.repo.world.now());
  }
}

/** GitHub's times have whole seconds. */
export function timestamp(instant: number): string {
  return new Date(instant).toISOString().replace(/\.\d+Z$/, "Z");
}
