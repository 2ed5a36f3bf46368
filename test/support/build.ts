import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "../..");

/** Vitest's global set-up: bundles the source as it is now, beside dist/ so that a running daemon keeps its own. */
export default function buildOnce({ config }) {
  const flags = config.name === "system" ? ["--web"] : [];
  const outdir = join(ROOT, `.build-${process.pid}`);
  execFileSync(process.execPath, ["scripts/build.js", outdir, ...flags], { cwd: ROOT, stdio: "inherit" });
  process.env.ADISPATCH_TEST_ENTRY = join(outdir, "main.js");
  return () => rmSync(outdir, { recursive: true, force: true });
}
