import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { createCheckouts } from "../../src/adapters/git/checkouts.ts";
import { findGitWork } from "../../src/adapters/shared/unsaved-git-work.ts";
import { startGithubDouble } from "../support/github-double/index.ts";

export const BRANCH = "adispatch/issue-1";
const NEVER = new AbortController().signal;
const author = { name: "coder[bot]", email: "coder@example.com" };

export const failureOf = (promise) =>
  promise.then(
    () => null,
    (error) => error,
  );

export const filesBelow = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

export async function setUp(files = { "README.md": "Hello\n" }) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "adispatch-checkout-")));
  const double = await startGithubDouble();
  onTestFinished(async () => {
    await double.close();
    rmSync(root, { recursive: true, force: true });
  });
  const repo = double.addRepo("acme/app");
  const origin = double.addGit(repo, join(root, "origin"), files);
  const remote = { url: origin.url, token: double.addToken("maintainer") };
  const [dataDir, path] = [join(root, "data"), join(root, "work/issue-1")];
  const warnings = [];
  const logger = { debug() {}, info() {}, warn: (message) => warnings.push(message), error() {} };
  const env = { PATH: process.env.PATH, GITHUB_API_URL: double.url };
  const checkouts = createCheckouts({ dataDir, env, logger });
  const usual = { runId: "run-1", path, remote, author };
  const place = { branch: BRANCH, base: null, pullRequest: null, continues: false, baseAgentSettings: false };

  return {
    root,
    double,
    repo,
    origin,
    remote,
    dataDir,
    path,
    warnings,
    checkouts,
    checkOut: (given = {}, signal = NEVER) => checkouts.checkOut({ ...usual, ...place, ...given }, signal),
    deliver: (checkout, given = {}) => checkouts.deliver({ ...usual, checkout, message: "The rest", ...given }, NEVER),
    unsavedWork: (dir = path) => findGitWork(dir, env.PATH),
    /** As a worker. */
    async sh(script, { cwd = path, ...more } = {}) {
      const options = { cwd, env: { ...env, GIT_CONFIG_NOSYSTEM: "1", ROOT: root, ...more } };
      return (await promisify(execFile)("/bin/sh", ["-ec", script], options)).stdout.trimEnd();
    },
  };
}

export const placeOf = ({ number, pull, repo }) => ({
  branch: pull.headRef,
  base: pull.baseRef,
  pullRequest: { number, headSha: pull.headSha, isFork: pull.headRepo !== repo },
});
