// A plain clone against a first and a later checkout, of a made-up repository served over loopback HTTP.
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { createCheckouts } from "../src/adapters/git/checkouts.ts";
import { startGithubDouble } from "../test/support/github-double/index.ts";

const [COMMITS, FILES, FILES_PER_COMMIT, REPEATS] = [10_000, 1_000, 3, 3];
const root = mkdtempSync(join(tmpdir(), "adispatch-bench-"));
const github = await startGithubDouble();
try {
  const origin = github.addGit(github.addRepo("acme/app", { isPublic: true }), join(root, "origin"), {});
  const script = [];
  for (let commit = 0; commit < COMMITS; commit++) {
    script.push(`commit refs/heads/main\ncommitter a <a@example.com> ${commit} +0000\ndata 0\n`);
    for (let n = 0; n < FILES_PER_COMMIT; n++) {
      const file = (commit * FILES_PER_COMMIT + n) % FILES;
      script.push(`M 100644 inline d${file % 30}/f${file}\ndata 3000\n${randomBytes(1500).toString("hex")}\n`);
    }
  }
  origin.run(["fast-import", "--quiet"], script.join(""));

  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const remote = { url: origin.url, token: github.addToken("maintainer") };
  const place = { branch: "work", base: null, pullRequest: null, continues: false, baseAgentSettings: false };
  const usual = { ...place, remote, author: { name: "a", email: "a@example.com" } };
  const times: Record<string, number[]> = { "git clone": [], "first checkout": [], "later checkout": [] };
  async function time(name: string, action: () => Promise<unknown>) {
    const start = performance.now();
    await action();
    times[name].push(Math.round(performance.now() - start));
  }
  for (let n = 0; n < REPEATS; n++) {
    const dir = join(root, `${n}`);
    const checkouts = createCheckouts({ dataDir: join(dir, "data"), env, logger: console });
    const checkOut = (runId: string) =>
      checkouts.checkOut({ ...usual, runId, path: join(dir, runId) }, new AbortController().signal);
    await time("git clone", () => promisify(execFile)("git", ["clone", "-q", origin.url, join(dir, "clone")], { env }));
    await time("first checkout", () => checkOut("first"));
    origin.commit("main", { news: `${n}` });
    await time("later checkout", () => checkOut("later"));
  }
  console.log(origin.run(["count-objects", "-vH"]).match(/size-pack.*/)[0]);
  for (const [name, all] of Object.entries(times)) console.log(`${name}: ${all.join(", ")} ms`);
} finally {
  await github.close();
  rmSync(root, { recursive: true, force: true });
}
