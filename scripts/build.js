import { chmodSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";

// Usage: build.js [outdir] [--web]. The UI takes seconds to build, so any folder but dist/ gets it only when asked.
const outdir = process.argv.slice(2).find((argument) => argument !== "--web") ?? "dist";
const withWeb = outdir === "dist" || process.argv.includes("--web");

rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: { main: "src/cli/main.ts" },
  outdir,
  bundle: true,
  // Commands load their code on demand, so that `--help` and `status` do not pay for the daemon.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: ["libsql"],
  // Bundled CommonJS libraries call `require`.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
});
chmodSync(`${outdir}/main.js`, 0o755);

if (withWeb) {
  // Vitest sets it to "test", which would give the tests another build than users get.
  process.env.NODE_ENV = "production";
  const vite = await import("vite");
  await vite.build({ configFile: "scripts/web/vite.config.ts", build: { outDir: resolve(outdir, "web") } });
}
