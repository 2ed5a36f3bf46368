import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { build } from "esbuild";

// Usage: build.js [outdir] [--web]. The UI takes seconds to build, so any folder but dist/ gets it only when asked.
const outdir = process.argv.slice(2).find((argument) => argument !== "--web") ?? "dist";
const withWeb = outdir === "dist" || process.argv.includes("--web");

// CommonJS, because `vm` gives bytecode to an ES module only behind a flag. Names stay as they are, for stack traces.
const common = {
  outdir,
  bundle: true,
  format: "cjs",
  platform: "node",
  target: "node26",
  supported: { "dynamic-import": false },
  define: { "import.meta.dirname": "__dirname", "import.meta.url": "__fileUrl" },
  minifyWhitespace: true,
  lineLimit: 200,
  logLevel: "warning",
};

rmSync(outdir, { recursive: true, force: true });
const entryPoints = { main: "src/cli/launcher.ts" };
const { outputFiles } = await build({
  ...common,
  entryPoints: { program: "src/cli/main.ts" },
  write: false,
  external: ["libsql"],
  plugins: [{ name: "libraries", setup: ({ onResolve }) => onResolve({ filter: /^\..*-library\.ts$/ }, setApart) }],
  // The launcher calls this function.
  banner: {
    js: '(function (require, __dirname, __filename) { "use strict"; const __fileUrl = require("node:url").pathToFileURL(__filename).href;',
  },
  footer: { js: "})" },
});
await build({ ...common, entryPoints });

/** V8 keeps a script's whole text in memory, so a large library that only some set-ups need gets a file of its own. */
function setApart({ path, resolveDir }) {
  const name = basename(path, ".ts");
  entryPoints[name] = resolve(resolveDir, path);
  return { path: `./${name}.js`, external: true };
}

// esbuild leaves other characters in regular expressions, and a single one doubles the text's size in memory.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
writeFileSync(outputFiles[0].path, outputFiles[0].text.replace(/[\x80-\uffff]/g, escaped));
writeFileSync(`${outdir}/package.json`, '{ "type": "commonjs" }\n');
chmodSync(`${outdir}/main.js`, 0o755);

// Together these go through a start without running a workflow. If one fails, starts are only slower.
const scratch = mkdtempSync(join(tmpdir(), "adispatch-build-"));
writeFileSync(join(scratch, "config.yaml"), "{}");
await recordBytecode("workflow", "dry-run", "coder", "--local", "--config-dir", "examples/sample");
await recordBytecode("start", "--port", "0", "--config-dir", scratch);
rmSync(scratch, { recursive: true });

function recordBytecode(...command) {
  const child = spawn(process.execPath, ["scripts/record-bytecode.js", ...command, "--data-dir", scratch], {
    env: { PATH: process.env.PATH, LAUNCHER: resolve(outdir, "main.js") },
    stdio: ["ignore", "ignore", "pipe"],
    timeout: 60_000,
    killSignal: "SIGKILL",
  });
  child.stderr.on("data", (text) => text.includes("is listening") && child.kill("SIGTERM"));
  return once(child, "close");
}

if (withWeb) {
  // Vitest sets it to "test", which would give the tests another build than users get.
  process.env.NODE_ENV = "production";
  const vite = await import("vite");
  await vite.build({ configFile: "scripts/web/vite.config.ts", build: { outDir: resolve(outdir, "web") } });
}
