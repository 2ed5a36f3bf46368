// Installs the package as users do, outside the checkout. Needs the npm registry.
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { freePort } from "../support/free-port.ts";
import { Project, RunningDaemon } from "../support/project.ts";

const ROOT = join(import.meta.dirname, "../..");
const scratch = mkdtempSync(join(tmpdir(), "adispatch-install-"));
const repository = join(scratch, "repository");
const run = promisify(execFile);
const bin = dirname(process.execPath);
let packed: Promise<string>;

function npm(cwd: string, ...args: string[]) {
  // `npm run` exports the checkout's own settings, its prefix among them.
  const own = /^(npm_(config_(local_|global_)?prefix|package_|lifecycle_|command)|NODE_ENV$)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !own.test(name)));
  const path = (env.PATH ?? "").split(delimiter).filter((dir) => !dir.includes("node_modules"));
  const quiet = { npm_config_audit: "false", npm_config_fund: "false", npm_config_prefer_offline: "true" };
  return run("npm", args, { cwd, env: { ...env, ...quiet, PATH: [bin, ...path].join(delimiter) } });
}

beforeAll(() => {
  // The working tree as it is now, with nothing that git ignores.
  const listed = execFileSync("git", ["ls-files", "-z", "-co", "--exclude-standard"], { cwd: ROOT, encoding: "utf8" });
  for (const file of listed.split("\0").filter((it) => it && existsSync(join(ROOT, it)))) {
    cpSync(join(ROOT, file), join(repository, file));
  }
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd: repository });
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "All");
  symlinkSync(join(ROOT, "node_modules"), join(repository, "node_modules"));
});
const tarball = () =>
  (packed ??= npm(repository, "pack", "--pack-destination", scratch).then(() =>
    join(
      scratch,
      readdirSync(scratch).find((name) => name.endsWith(".tgz")),
    ),
  ));

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test.concurrent.for(["a git URL", "the tarball"])(
  "an install from %s runs the sample with its UI",
  { timeout: 900_000 },
  async (from, { expect, onTestFinished }) => {
    const project = new Project();
    onTestFinished(() => project.remove());
    const prefix = join(project.dir, "prefix");
    const spec = from === "the tarball" ? [await tarball()] : ["--install-links", `git+file://${repository}`];
    await npm(project.dir, "install", "-g", "--prefix", prefix, ...spec);

    const installed = join(prefix, "lib/node_modules/adispatchd");
    expect(readdirSync(installed)).not.toContain("src");
    const libraries = readdirSync(join(installed, "node_modules")).filter((name) => !name.startsWith("."));
    expect(libraries.sort()).toEqual(["@libsql", "@neon-rs", "detect-libc", "libsql"]);

    project.dataDir = join(project.dir, "adispatch/.data");
    project.env.PATH = [join(prefix, "bin"), bin, "/usr/bin", "/bin"].join(delimiter);
    const options = { cwd: project.dir, env: project.env };
    const adispatch = async (...args) => (await run("adispatch", args, options)).stdout;
    expect(await adispatch("init", "--port", `${await freePort()}`)).toContain("Start it with: adispatch start");

    const daemon = new RunningDaemon(["start"], project, "adispatch");
    project.daemons.push(daemon);
    await daemon.listening;
    const page = await (await fetch(daemon.url)).text();
    const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], daemon.url));
    expect([script.status, script.headers.get("content-type")]).toEqual([200, expect.stringContaining("javascript")]);
    expect(await adispatch("run", "greet", "-p", "name=you", "--follow")).toContain("Hello, you!");
    expect(await adispatch("doctor")).toContain("0 problems");
    await adispatch("cancel-all", "--wait");
    expect(await daemon.exited).toBe(0);
    expect(daemon.log.filter((line) => line.raw)).toEqual([]);
  },
);

test("a global install from git that npm would leave broken is refused, with the fix", async () => {
  const prefix = join(scratch, "refused");
  const installing = npm(scratch, "install", "-g", "--prefix", prefix, `git+file://${repository}`);
  await expect(installing).rejects.toThrow("Add --install-links");
});
