// Many stored runs, against a thousand. The three daemons take turns, so that a busy spell hits them alike.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { iso } from "../../src/domain/records.ts";
import { DAY } from "../../src/domain/duration.ts";
import { basics } from "../../test/e2e/workshop.ts";
import { absolute, figure, type Line, type Row } from "../report.ts";
import { Daemon, using } from "../subject.ts";
import { median, poll, repeat, timed } from "../timing.ts";
import * as probes from "./probes.ts";
import { KEEP_ALL, SEEDED_DAYS, seedRuns } from "./seed.ts";
import { counted, scaled, withGrowth } from "./sizes.ts";

const daysAgo = (days: number) => iso(Date.now() - days * DAY);

/** Each fills a page of 10, or gives the same few runs, at every size. */
const FILTERS = [
  "",
  "workflow=w3",
  "status=crashed",
  "trigger=manual",
  "result=failure",
  "active=true",
  "active=false",
  "item=items:7",
  "question=true",
  "idPrefix=9e3779b1",
  `before=${daysAgo(SEEDED_DAYS / 2)}`,
  "workflow=w3,w4&status=completed&trigger=source&result=success",
];

async function relaunch(daemon: Daemon) {
  await daemon.kill("SIGTERM");
  return daemon.launch();
}

async function backUp(daemon: Daemon) {
  const file = join(daemon.project.dir, "backup.db");
  const stall = await probes.longestStall(daemon, () => probes.cli(daemon, `backup ${file}`));
  // Only now: deleting gigabytes holds up this process, which would count against the daemon.
  rmSync(file);
  return stall;
}

/** Lets the oldest hundredth of the runs expire. */
async function sweep(daemon: Daemon) {
  const [age, due] = [`${SEEDED_DAYS - 1}d`, `before=${daysAgo(SEEDED_DAYS - 1)}`];
  daemon.project.write(basics({ retention: { ...KEEP_ALL.retention, completed_runs: age, failed_runs: age } }));
  await poll(async () => (await daemon.get("/status")).retention.lastRunAt, "the first sweep", 200);
  await daemon.post("/config/reload");
  const swept = () => poll(async () => (await probes.totalOf(daemon, due)) === 0, "the sweep", 200);
  return probes.longestStall(daemon, swept);
}

async function compare(daemons: Daemon[], size: number, rounds: number): Promise<Line[]> {
  const sizes = [1000, size / 10, size];
  const realIds = await repeat(3, (at) => seedRuns(daemons[at], sizes[at]));

  async function flat(measure: string, count: number, msOf: (daemon: Daemon) => Promise<number>): Promise<Line> {
    const turns = await repeat(count, () => repeat(3, (at) => msOf(daemons[at])));
    const [base, tenth, full] = sizes.map((_, at) => median(turns.map((turn) => turn[at])));
    console.error(`  ${measure}: ${[base, tenth, full].map((ms) => figure(ms)).join(", ")}`);
    return withGrowth({ measure, floor: figure(tenth, " ms"), daemon: figure(full, " ms") }, full / base, 1.5);
  }
  const reading = (measure: string, path: string) =>
    flat(measure, 10 * rounds, (daemon) => timed(() => daemon.get(path)));
  async function onLargeOnes(measure: string, msOf: (daemon: Daemon, realId: string) => Promise<number>, most?) {
    const [tenth, full] = await repeat(2, (at) => msOf(daemons[at + 1], realIds[at + 1]));
    return { ...absolute(measure, full, " ms", most && { atMost: most }), floor: figure(tenth, " ms") };
  }

  const launch = await flat(`**${counted(size)} stored runs,** against 1,000: launch to \`/ready\``, rounds, relaunch);
  const lists = await repeat(FILTERS.length, (at) => {
    const names = [...new URLSearchParams(FILTERS[at]).keys()].map((name) => `\`${name}\``).join(", ");
    return reading(
      `Run list, the worst of ${FILTERS.length} filters (${names || "none"})`,
      `/runs?limit=10&${FILTERS[at]}`,
    );
  });
  const slowQueries = (daemon: Daemon) => async () => {
    const deep = `/runs?limit=500&offset=${Math.floor((await probes.totalOf(daemon, "")) / 2)}`;
    for (const path of [deep, "/runs?idPrefix=run-", `/summary?since=${daysAgo(30)}`]) await daemon.get(path);
  };
  return [
    launch,
    lists.sort((a, b) => parseFloat(b.ratio) - parseFloat(a.ratio))[0],
    await reading("A view of 100 items with their last runs", "/views/all/items?refresh=true"),
    await flat("A start", 10 * rounds, async (daemon) => {
      const ms = await timed(() => daemon.start("stamp"));
      await poll(async () => (await probes.totalOf(daemon, "active=true")) === 0, "its end");
      return ms;
    }),
    await onLargeOnes("Slowest request of a page", (daemon) => probes.slowestPageCall(daemon)),
    await onLargeOnes("Slowest command", (daemon, id) => probes.slowestCommand(daemon, probes.commandsOnRun(id))),
    await onLargeOnes(
      "Longest stall in slow queries",
      (daemon) => probes.longestStall(daemon, slowQueries(daemon)),
      50,
    ),
    await onLargeOnes("Longest stall in a backup", backUp, 50),
    await onLargeOnes("Longest stall in a sweep of 1% of the runs", sweep, 50),
  ];
}

export const stored: Row = (rounds) => {
  const withDaemons = (daemons: Daemon[]): Promise<Line[]> =>
    daemons.length === 3
      ? compare(daemons, scaled(1_000_000), rounds)
      : using(new Daemon(KEEP_ALL), (daemon) => withDaemons([...daemons, daemon]));
  return withDaemons([]);
};
