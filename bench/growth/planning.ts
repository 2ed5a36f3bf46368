// Many workflows, many items, and many missed cron slots.
import { pathToFileURL } from "node:url";
import { DAY } from "../../src/domain/duration.ts";
import { onLabel } from "../../test/e2e/workshop.ts";
import { settled } from "../../test/support/polling.ts";
import type { Row } from "../report.ts";
import { Daemon } from "../subject.ts";
import { poll, repeat, timed } from "../timing.ts";
import * as probes from "./probes.ts";
import { VIEW, writeItems } from "./seed.ts";
import { atBothSizes, counted, scaled } from "./sizes.ts";

const LIMIT = 8;
const RUNS = 400;
/** Enough to warm up with `RUNS` runs and measure as many. */
const FEWEST_ITEMS = 1000;
const limited = () => new Daemon({ scheduler: { max_concurrent: LIMIT, polling_interval: "1h" } });

/** Each item is a candidate of one workflow. Sleeping runs hold the slots until the cost of a run is measured. */
async function measure(daemon: Daemon, sizes: { onItems: number; onSchedule: number; items: number }) {
  await daemon.launch();
  const sleepers = await repeat(LIMIT, () => daemon.start("sleep"));
  await daemon.stamps(LIMIT);
  await daemon.kill("SIGTERM");
  const yearly = { trigger: { type: "schedule", cron: "0 3 1 1 *" } };
  for (let at = 0; at < sizes.onItems + sizes.onSchedule; at++) {
    daemon.addWorkflows({ [`w${at}`]: daemon.running("stamp", at < sizes.onItems ? onLabel(`for-${at}`) : yearly) });
  }
  writeItems(daemon, sizes.items, (number) => ["todo", `for-${number % sizes.onItems}`]);
  daemon.project.write(VIEW);

  const validate = await probes.medianMs(3, () => probes.cli(daemon, "config validate"));
  const launch = await timed(() => daemon.launch().then(() => settled(daemon)));
  const reload = await probes.medianMs(3, () => daemon.post("/config/reload").then(() => settled(daemon)));
  const pageCall = await probes.slowestPageCall(daemon, ["/workflows/w1", "/views/all/items", "/why?item=items:1"]);
  const command = await probes.slowestCommand(daemon, ["workflow dry-run w1", "why items:1", "view all"]);

  for (const { run } of sleepers) await daemon.post(`/runs/${run.id}/cancel`);
  await daemon.stamps(RUNS, 20);
  const perRun = (await probes.cpuDuring(daemon, () => daemon.stamps(2 * RUNS, 20))) / RUNS;
  return { validate, launch, reload, pageCall, command, perRun };
}

function linesOf({ line, linear, flat }: Awaited<ReturnType<typeof atBothSizes>>, heading: string) {
  return [
    linear("validate", `**${heading}:** \`config validate\``),
    linear("launch", "Launch, poll and plan"),
    linear("reload", "Reload, poll and plan"),
    flat("perRun", "The daemon's processor time for each run from the backlog"),
    line("pageCall", "Slowest request of a page", " ms"),
    line("command", "Slowest command", " ms"),
  ];
}

export const workflows: Row = async () => {
  const size = scaled(1000);
  const figures = await atBothSizes(size, limited, (daemon, count) =>
    measure(daemon, { onItems: count / 2, onSchedule: count / 2, items: FEWEST_ITEMS }),
  );
  return linesOf(figures, `${counted(size)} workflows, half of them on one source of ${counted(FEWEST_ITEMS)} items`);
};

export const items: Row = async () => {
  const size = Math.max(scaled(10_000), 10 * FEWEST_ITEMS);
  const figures = await atBothSizes(size, limited, (daemon, count) =>
    measure(daemon, { onItems: 20, onSchedule: 0, items: count }),
  );
  return linesOf(figures, `${counted(size)} open items under 20 workflows`);
};

/** The first daemon's `Date.now` is set back, so the second one finds that it has been away for so many days. */
async function afterDowntime(daemon: Daemon, days: number) {
  const trigger = { type: "schedule", cron: "* * * * * *", timezone: "Europe/Berlin" };
  const { project } = daemon.addWorkflows({ tick: daemon.running("stamp", { trigger }) });
  project.write({ "past.mjs": `const { now } = Date;\nDate.now = () => now() - ${days * DAY};\n` });
  project.env.NODE_OPTIONS = `--import ${pathToFileURL(project.path("past.mjs"))}`;
  await daemon.launch();
  await daemon.stamps(1);
  await daemon.kill("SIGTERM");
  delete project.env.NODE_OPTIONS;
  const recovery = await timed(async () => {
    await daemon.launch();
    const firings = async () => (await daemon.get("/workflows/tick/firings?limit=200")).firings;
    await poll(async () => (await firings()).some(({ reason }) => /\+\d{6,} older/.test(reason)), "the missed slots");
  });
  return { recovery };
}

export const downtime: Row = async () => {
  const { line } = await atBothSizes(365, () => new Daemon(), afterDowntime);
  const measure = "**A year down, a slot each second:** launch until the missed slots are recorded";
  return [line("recovery", measure, " ms", { atMost: 1000 })];
};
