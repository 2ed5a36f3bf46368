import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";

const ROOT = join(import.meta.dirname, "../..");

export interface Patch {
  file: string;
  from: string;
  to: string;
}

/** Runs each range of seeds in a process of its own, on a bundle. A patch changes only that bundle. */
export async function simulate(ranges: { from: number; seeds: number }[], patch?: Patch) {
  // Inside the project, so that the bundle finds libsql.
  const dir = mkdtempSync(join(ROOT, ".build-simulation-"));
  const outfile = join(dir, "cli.mjs");
  try {
    await build({
      entryPoints: [join(import.meta.dirname, "cli.ts")],
      outfile,
      bundle: true,
      format: "esm",
      platform: "node",
      external: ["libsql"],
      banner: {
        js: 'import { createRequire as requireAt } from "node:module"; const require = requireAt(import.meta.url);',
      },
      plugins: patch ? [patching(patch)] : [],
    });
    return await Promise.all(ranges.map(({ from, seeds }) => run([outfile, `--from=${from}`, `--seeds=${seeds}`])));
  } finally {
    rmSync(dir, { recursive: true });
  }
}

function run(args: string[]): Promise<{ passed: boolean; output: string }> {
  return new Promise((resolve) => {
    execFile(process.execPath, args, (error, stdout, stderr) => resolve({ passed: !error, output: stdout + stderr }));
  });
}

function patching({ file, from, to }: Patch): Plugin {
  const target = join(ROOT, file);
  const text = readFileSync(target, "utf8");
  if (text.split(from).length !== 2) throw new Error(`${file} must hold this exactly once: ${from}`);
  const patched = { contents: text.replace(from, () => to), loader: "ts" } as const;
  return {
    name: "patch",
    setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => (path === target ? patched : undefined)),
  };
}
