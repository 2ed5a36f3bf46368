import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";
import type { Chart } from "../../src/domain/api/replies.ts";
import { describeMachines } from "../../src/machines/describe.ts";

const CHARTS = "virtual:charts";

const ROOT = join(import.meta.dirname, "../..");
const CACHE = join(ROOT, "node_modules/.cache/charts");
const LAYOUT_INPUTS = [
  "scripts/web/chart-layout.ts",
  "src/domain/chart-arrows.ts",
  "src/web/inspector/drawing.ts",
  "node_modules/elkjs/package.json",
];

/** Laying a chart out takes up to a second, so the result is kept for as long as its inputs are the same. */
async function drawnChartJson(chart: Chart): Promise<string> {
  const hash = createHash("sha256").update(JSON.stringify(chart));
  for (const input of LAYOUT_INPUTS) hash.update(readFileSync(join(ROOT, input)));
  const file = join(CACHE, `${hash.digest("hex")}.json`);
  if (!existsSync(file)) {
    const { layOut } = await import("./chart-layout.ts");
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(`${file}.${process.pid}`, JSON.stringify({ ...chart, drawing: await layOut(chart) }));
    renameSync(`${file}.${process.pid}`, file);
  }
  return readFileSync(file, "utf8");
}

const charts: Plugin = {
  name: "charts",
  resolveId: (id) => (id === CHARTS ? `\0${id}` : null),
  async load(id) {
    if (id !== `\0${CHARTS}`) return null;
    return `export default [${(await Promise.all(describeMachines().map(drawnChartJson))).join()}];`;
  },
};

const precompress: Plugin = {
  name: "precompress",
  writeBundle({ dir }, bundle) {
    for (const name of Object.keys(bundle).filter((it) => !it.endsWith(".woff2"))) {
      const file = join(dir!, name);
      const bytes = readFileSync(file);
      writeFileSync(`${file}.br`, brotliCompressSync(bytes));
      writeFileSync(`${file}.gz`, gzipSync(bytes, { level: 9 }));
    }
  },
};

export default defineConfig({
  root: join(ROOT, "src/web"),
  plugins: [charts, precompress],
  logLevel: "warn",
  // The Content-Security-Policy allows no data: URL.
  build: {
    assetsInlineLimit: 0,
    emptyOutDir: true,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: { checks: { pluginTimings: false } },
  },
});
