// Many workflows, many items, and many missed cron slots.
import { pathToFileURL } from "node:url";
import { DAY } from "../../src/domain/time-zone.ts";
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
const limited = () => new Daemon({ scheduler: { max_concurrent: LIMIT, polling_interval: "1h" } });

/** What a config costs to check and to load, and its items to plan while the limit is taken up. */
async function costsOf(daemon: Daemon, workflowId: string) {
  daemon.project.write(VIEW);
  const validate = await probes.medianMs(3, () => probes.cli(daemon, "config validate"));
  const launch = await daemon.launch();
  await settled(daemon);
  return {
    validate,
    launch,
    reload: await probes.medianMs(3, () => daemon.post("/config/reload").then(() => settled(daemon))),
    pageCall: await probes.slowestPageCall(daemon, [
      `/workflows/${workflowId}`,
      "/views/all/items",
      "/why?item=items:1",
    ]),
    command: await probes.slowestCommand(daemon, [`workflow show ${workflowId}`, "why items:1", "view all"]),
  };
}

/** The daemon's processor time for each of `RUNS` runs, after as many to warm up. */
async function cpuPerRun(daemon: Daemon, runBatch: (batch: number) => Promise<unknown>) {
  await runBatch(1);
  return (await probes.cpuDuring(daemon, () => runBatch(2))) / RUNS;
}

function linesOf({ line, linear, flat }: Awaited<ReturnType<typeof atBothSizes>>, heading: string) {
  return [
    linear("validate", `**${heading}:** \`config validate\``),
    linear("launch", "Launch to `/ready`"),
    linear("reload", "Reload, poll and plan"),
    flat("perRun", "The daemon's processor time for one more run"),
    line("pageCall", "Slowest request of a page", " ms"),
    line("command", "Slowest command", " ms"),
  ];
}

/** Half are on a schedule, and half watch a source whose 50 items are not for them. */
async function manyWorkflows(daemon: Daemon, size: number) {
  const nightly = { trigger: { type: "schedule", cron: "0 3 1 1 *" } };
  const each = (at: number) => [`w${at}`, daemon.running("stamp", at % 2 ? onLabel(`for-${at}`) : nightly)];
  daemon.addWorkflows(Object.fromEntries(Array.from({ length: size }, (_, at) => each(at))));
  writeItems(daemon, 50, () => ["todo"]);
  const costs = await costsOf(daemon, "w1");
  const perRun = await cpuPerRun(daemon, (batch) =>
    repeat(RUNS, async (at) => {
      await daemon.start("stamp");
      if (at % LIMIT === LIMIT - 1) await daemon.completed((batch - 1) * RUNS + at + 1);
    }),
  );
  return { ...costs, perRun };
}

export const workflows: Row = async () => {
  const size = scaled(1000);
  return linesOf(await atBothSizes(size, limited, manyWorkflows), `${counted(size)} workflows`);
};

/** Every item is a candidate of one of 20 workflows, and sleeping runs hold the slots until planning is measured. */
async function manyItems(daemon: Daemon, size: number) {
  await daemon.launch();
  const sleepers = await repeat(LIMIT, () => daemon.start("sleep"));
  await daemon.stamps(LIMIT);
  await daemon.kill("SIGTERM");
  const each = (at: number) => [`w${at}`, daemon.running("stamp", onLabel(`for-${at}`))];
  daemon.addWorkflows(Object.fromEntries(Array.from({ length: 20 }, (_, at) => each(at))));
  writeItems(daemon, size, (number) => ["todo", `for-${number % 20}`]);
  const costs = await costsOf(daemon, "w1");
  for (const { run } of sleepers) await daemon.post(`/runs/${run.id}/cancel`);
  return { ...costs, perRun: await cpuPerRun(daemon, (batch) => daemon.stamps(batch * RUNS, 20)) };
}

export const items: Row = async () => {
  const size = Math.max(scaled(10_000), 25 * RUNS);
  return linesOf(await atBothSizes(size, limited, manyItems), `${counted(size)} open items under 20 workflows`);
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
