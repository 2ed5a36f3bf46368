// The real pages in Chromium.
import { launchChromium, VIEWPORTS } from "../../test/system/ui-browser.ts";
import type { Row } from "../report.ts";
import { Daemon } from "../subject.ts";
import { median, repeat } from "../timing.ts";
import { startSleepers } from "./active.ts";
import { slowest } from "./probes.ts";
import { seedRuns } from "./seed.ts";
import { atBothSizes, counted, scaled } from "./sizes.ts";

const STORED_FOR_EACH_ACTIVE = 200;

/** Runs in the page. Gives the time since its navigation began, once `text` is drawn and nothing is loading. */
function untilUsable(text: string) {
  const main = document.querySelector("main");
  return main?.textContent.includes(text) && !main.querySelector(".loading") && performance.now();
}

async function measure(daemon: Daemon, size: number) {
  const id = await seedRuns(daemon, size);
  await daemon.launch();
  await startSleepers(daemon, size / STORED_FOR_EACH_ACTIVE);
  const texts = {
    "/": "sleep",
    "/runs": "runs, newest first",
    [`/runs/${id}`]: "stamp",
    "/workflows": "w19",
    "/workflows/sleep": "sleep",
    "/item?key=items:7": "Task 7",
    "/views/all": "Task 7",
    "/blocks": "",
    "/config": "config.yaml",
    "/inspector": "system",
  };
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: VIEWPORTS.desk, extraHTTPHeaders: daemon.headers });
    const times: Record<string, number> = {};
    for (const [path, text] of Object.entries(texts)) {
      const load = async () => {
        await page.goto(daemon.url + path, { waitUntil: "commit" });
        return Number(await (await page.waitForFunction(untilUsable, text)).jsonValue());
      };
      times[path] = median(await repeat(5, load));
    }
    return { page: slowest(times) };
  } finally {
    await browser.close();
  }
}

export const pages: Row = async () => {
  const size = scaled(100_000);
  const keepAll = { retention: { completed_runs: "never", failed_runs: "never" } };
  const { line } = await atBothSizes(size, () => new Daemon(keepAll), measure);
  const runs = `${counted(size)} stored and ${size / STORED_FOR_EACH_ACTIVE} active runs`;
  return [line("page", `**${runs}:** the slowest page in Chromium, until usable`, " ms", { atMost: 500 })];
};
