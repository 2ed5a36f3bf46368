// What the daemon costs to start and to keep.
import { execFile } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { sh } from "../test/e2e/workshop.ts";
import { cpuMs, familyOf, pssMib } from "./processes.ts";
import { absolute, figure, relative, type Row } from "./report.ts";
import { Daemon, Floor, type Subject, using } from "./subject.ts";
import { alternate, median, poll, repeat, timed } from "./timing.ts";

const SLEEPING = 50;
const SETTLE_MS = 2000;

async function memoryOf(subject: Subject) {
  // With the same binary as the benchmark, it would be charged for only a part of Node's own pages.
  subject.node = join(subject.project.dir, "node");
  copyFileSync(process.execPath, subject.node);
  const settledPss = () => sleep(SETTLE_MS).then(() => pssMib(familyOf(subject.child.pid)));
  await subject.launch();
  const idle = await settledPss();
  await repeat(SLEEPING, () => subject.start("sleep"));
  await subject.stamps(SLEEPING);
  const busy = await settledPss();
  return { idle, busy, perRun: (busy - idle) / SLEEPING };
}

export const memory: Row = async (rounds) => {
  const { floor, daemon } = await alternate(rounds, {
    floor: () => using(new Floor(), memoryOf),
    daemon: () => using(new Daemon(), memoryOf),
  });
  const busy = `Memory with ${SLEEPING} sleeping runs, against the idle floor`;
  const perRun = absolute("More memory for each sleeping run", daemon.perRun, " MiB", { atMost: 0.6 });
  return [
    relative("Memory when idle (PSS, all processes)", floor.idle, daemon.idle, " MiB"),
    relative(busy, floor.idle, daemon.busy, " MiB", { atMost: 2.3 }),
    { ...perRun, floor: figure(floor.perRun, " MiB") },
  ];
};

async function launchesOf(subject: Subject) {
  const [first, ...later] = await repeat(6, async () => {
    const ms = await subject.launch();
    await sleep(200);
    await subject.kill("SIGTERM");
    return ms;
  });
  return { first, later: median(later) };
}

async function launchesOfSample(daemon: Daemon) {
  rmSync(daemon.project.configDir, { recursive: true });
  await daemon.project.cli("init");
  return launchesOf(daemon);
}

export const launch: Row = async (rounds) => {
  const { floor, daemon } = await alternate(rounds, {
    floor: () => using(new Floor(), launchesOf),
    daemon: () => using(new Daemon(), launchesOfSample),
  });
  return [
    relative("Launch to `/ready`, sample project", floor.later, daemon.later, " ms", { atMost: 6 }),
    relative("The same with an empty data directory", floor.first, daemon.first, " ms"),
  ];
};

export const cli: Row = (rounds) =>
  using(new Daemon(), async (daemon) => {
    const { project } = daemon;
    await daemon.launch();
    const timeOf = (args: string[]) => async () => {
      const once = () => timed(() => promisify(execFile)(process.execPath, args, { env: project.env }));
      return { ms: median(await repeat(5, once)) };
    };
    const { node, ...commands } = await alternate(rounds, {
      node: timeOf(["-e", "0"]),
      "--help": timeOf(project.args("--help")),
      status: timeOf(project.args("status")),
    });
    return Object.entries(commands).map(([name, { ms }]) =>
      relative(`\`adispatch ${name}\`, against \`node -e 0\``, node.ms, ms, " ms", { atMost: 3 }),
    );
  });

/** One long look, since a median of short ones would hide work that is done rarely. */
async function percentOfCore(pids: number[], seconds: number) {
  await sleep(SETTLE_MS);
  const before = cpuMs(pids).own;
  const ms = await timed(() => sleep(seconds * 1000));
  return (100 * (cpuMs(pids).own - before)) / ms;
}

export const idle: Row = (rounds) =>
  using(new Daemon(), async (daemon) => {
    const nightly = daemon.running("sleep", { trigger: { type: "schedule", cron: "0 3 * * *" } });
    const ids = Array.from({ length: 100 }, (_, at) => `nightly-${at}`);
    await daemon.addWorkflows(Object.fromEntries(ids.map((id) => [id, nightly]))).launch();
    for (const id of ids) await daemon.start(id);
    await daemon.stamps(ids.length);
    const family = familyOf(daemon.child.pid);
    const own = await percentOfCore(family, 6 * rounds);
    await daemon.kill();
    await daemon.launch();
    const adopted = await percentOfCore([daemon.child.pid, ...family.slice(1)], 6 * rounds);
    return [
      absolute("Share of a core when idle: 100 workflows, 100 sleeping runs", own, "%", { atMost: 1 }),
      absolute("The same after a restart has adopted them", adopted, "%", { atMost: 1 }),
    ];
  });

export const crash: Row = () =>
  using(new Daemon(), async (daemon) => {
    const script = 'date +%s%N >>"$HOME/stamps"; for n in $(seq 20); do echo "line $n"; sleep 0.1; done';
    await daemon.addWorkflows({ count: { execute: sh(script) } }).launch();
    const path = `/runs/${(await daemon.start("count")).run.id}`;
    await daemon.stamps(1);
    await sleep(500);
    await daemon.kill();
    await daemon.launch();
    const ended = () => daemon.get(path).then((run) => !run.active && run);
    const { status } = await poll(ended, "the run's end", 100);
    const lines = (await daemon.get(`${path}/logs?stream=stdout`)).data.match(/^line/gm)?.length ?? 0;
    const [outcome, target] = [`${status}, ${lines} of 20 lines`, "completed, 20 of 20 lines"];
    return [
      { measure: "Killed in the middle of a run", floor: "lost", daemon: outcome, target, met: outcome === target },
    ];
  });
