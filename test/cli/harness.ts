import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, onTestFinished } from "vitest";

const makeDir = () => realpathSync(mkdtempSync(join(tmpdir(), "adispatch-cli-")));

/** Bundles `entry.ts` into a folder laid out like the package, and runs it as a process. */
export function useCli() {
  const root = makeDir();
  const cli = { root, metafile: null, launch, run };
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  beforeAll(async () => {
    mkdirSync(join(root, "empty"));
    cpSync("examples", join(root, "examples"), { recursive: true });
    symlinkSync(resolve("node_modules"), join(root, "node_modules"));
    ({ metafile: cli.metafile } = await build({
      entryPoints: { main: "test/cli/entry.ts" },
      outdir: join(root, "dist"),
      outExtension: { ".js": ".mjs" },
      external: ["libsql"],
      banner: { js: 'import { createRequire as req } from "node:module"; const require = req(import.meta.url);' },
      bundle: true,
      splitting: true,
      format: "esm",
      platform: "node",
      metafile: true,
    }));
  });

  function launch(args, { cwd = join(root, "empty"), env = {} } = {}) {
    const { PATH, GITHUB_API_URL } = process.env;
    const child = spawn(process.execPath, [join(root, "dist/main.mjs"), ...args], {
      cwd,
      env: { PATH, GITHUB_API_URL, ...env },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const running = { child, stdout: "", stderr: "", exited: once(child, "close").then(([code]) => code) };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (running[name] += text));
    return running;
  }

  async function run(args, options) {
    const running = launch(args, options);
    const code = await running.exited;
    return { code, stdout: running.stdout, stderr: running.stderr };
  }

  return cli;
}
