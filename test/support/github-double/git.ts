// A real git repository behind one of the double's, and its smart HTTP protocol.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { demand, Refused } from "./accounts.ts";
import type { GithubDouble } from "./index.ts";
import { type Issue, MAINTAINER, type Repo, same } from "./model.ts";
import type { Answer } from "./rest.ts";
import type { LoggedRequest } from "./server.ts";

/** By path. `null` deletes a file. */
export type Files = Record<string, string | null | { mode: "100755" | "120000"; content: string }>;

export const GIT_PATH = /^\/([^/]+\/[^/]+)\.git(\/.*)$/;
const PLAIN_ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };

export class GitRepo {
  readonly repo: Repo;
  readonly dir: string;
  readonly url: string;

  constructor(repo: Repo, dir: string, url: string) {
    this.repo = repo;
    this.dir = dir;
    this.url = url;
    mkdirSync(dir, { recursive: true });
    this.run(["init", "--quiet", "--bare", "--template=", `--initial-branch=${repo.defaultBranch}`]);
  }

  run(args: string[], input = "", by = MAINTAINER): string {
    const who = ["-c", `user.name=${by}`, "-c", "user.email=someone@example.com"];
    const env = { ...PLAIN_ENV, GIT_DIR: this.dir };
    return execFileSync("git", [...who, ...args], { env, input, encoding: "utf8", stdio: "pipe" });
  }

  /** Branch names with their commits. */
  tips(): Map<string, string> {
    const lines = this.run(["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"]).split("\n");
    return new Map(lines.filter(Boolean).map((line) => line.split(" ") as [string, string]));
  }

  tip(branch: string): string | null {
    return this.tips().get(branch) ?? null;
  }

  /** As if pushed. A new branch starts from the default one; `from` makes it a forced push. Gives the commit. */
  commit(branch: string, files: Files, { by = MAINTAINER, message = "Change", from = null as string | null } = {}) {
    const parent = from ?? this.tip(branch) ?? this.tip(this.repo.defaultBranch);
    const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const changes = Object.entries(files).map(([path, file]) => {
      if (file === null) return `D ${path}\n`;
      const { mode, content } = typeof file === "string" ? { mode: "100644", content: file } : file;
      return `M ${mode} inline ${path}\n${data(content)}`;
    });
    const head = `commit refs/heads/${branch}\ncommitter ${by} <someone@example.com> now\n${data(message)}`;
    const script = head + (parent ? `from ${parent}\n` : "") + changes.join("");
    this.run(["fast-import", "--quiet", "--force", "--date-format=now"], script);
    this.pushed(by);
    return this.tip(branch);
  }

  paths(ref: string): string[] {
    return this.run(["ls-tree", "-r", "-z", "--name-only", ref]).split("\0").slice(0, -1);
  }

  read(ref: string, path: string): string {
    return this.run(["cat-file", "blob", `${ref}:${path}`]);
  }

  /** The subjects of the commits that the default branch lacks, newest first. */
  log(branch: string): string[] {
    const range = `${this.repo.defaultBranch}..${branch}`;
    return this.run(["log", "--topo-order", "--format=%s", range]).split("\n").filter(Boolean);
  }

  /** Moves the heads of the open pull requests to where their branches are. */
  pushed(by: string) {
    const tips = this.tips();
    this.repo.branches = [...tips.keys()];
    for (const issue of this.repo.world.repos.flatMap((repo) => [...repo.issues.values()])) {
      const sha = issue.pull?.headRepo === this.repo && issue.state === "open" && tips.get(issue.pull.headRef);
      if (sha && sha !== issue.pull.headSha) issue.push(by);
    }
  }

  /** Gives the pull request's branch tip, and keeps it under `refs/pull/`, also when it comes from a fork. */
  adoptHead({ number, pull }: Issue): string | null {
    const sha = pull.headRepo.git?.tip(pull.headRef);
    if (sha) this.run(["fetch", "--quiet", pull.headRepo.git.dir, `+${sha}:refs/pull/${number}/head`]);
    return sha ?? null;
  }
}

export function answerGit(github: GithubDouble, request: LoggedRequest, url: URL, input: Buffer): Answer {
  const { headers, method } = request;
  const [, name, rest] = GIT_PATH.exec(request.path);
  const repo = github.repos.find(({ fullName }) => same(fullName, name));
  const writes = url.href.endsWith("git-receive-pack");
  try {
    if (headers.authorization || writes || !repo?.isPublic) {
      const login = atob(headers.authorization?.replace(/^basic /i, "") ?? "");
      const token = github.accounts.byToken(login.slice(login.indexOf(":") + 1));
      request.by = token.login;
      if (repo) demand(token, repo, "contents", writes ? "write" : "read");
    }
    if (!repo?.git) throw new Refused(404, "Repository not found.");
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const challenge = error.status === 401 && { "www-authenticate": 'Basic realm="GitHub"' };
    return { status: error.status, body: error.message, headers: { "content-type": "text/plain", ...challenge } };
  }

  const env = {
    ...PLAIN_ENV,
    GIT_PROJECT_ROOT: repo.git.dir,
    GIT_HTTP_EXPORT_ALL: "1",
    GIT_PROTOCOL: String(headers["git-protocol"] ?? ""),
    PATH_INFO: rest,
    REQUEST_METHOD: method,
    QUERY_STRING: url.search.slice(1),
    CONTENT_TYPE: headers["content-type"],
    HTTP_CONTENT_ENCODING: headers["content-encoding"],
    REMOTE_USER: request.by ?? "",
  };
  const backend = ["-c", "receive.hideRefs=refs/pull", "-c", "receive.autoGc=false", "http-backend"];
  const { stdout } = spawnSync("git", backend, { env, input, maxBuffer: Infinity });
  if (writes && method === "POST") repo.git.pushed(request.by);
  const split = stdout.indexOf("\r\n\r\n");
  const lines = stdout.subarray(0, split).toString().toLowerCase().split("\r\n");
  const { status = "200", ...replyHeaders } = Object.fromEntries(lines.map((line) => line.split(": ")));
  return { status: parseInt(status), headers: replyHeaders, body: stdout.subarray(split + 4) };
}
