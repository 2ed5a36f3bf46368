// How fast runs start and end.
import { setTimeout as sleep } from "node:timers/promises";
import { item, onLabel } from "../test/e2e/workshop.ts";
import { cpuMs } from "./processes.ts";
import { absolute, relative, type Row } from "./report.ts";
import { Daemon, Floor, type Subject, using } from "./subject.ts";
import { alternate, byClients, median, now, repeat, timed } from "./timing.ts";

const CLIENTS = 8;
const RUNS = 300;
const BACKLOG = 1000;
const ON_ONE_SLOT = 100;

/** Launches it and has it complete `RUNS` runs, so that the code in question is compiled. */
async function warmUp(subject: Subject) {
  await subject.launch();
  await byClients(CLIENTS, RUNS, () => subject.start("stamp"));
  await subject.completed(RUNS);
}

/** The rate of `count` runs that take the milliseconds that `action` gives, and what each costs the processor. */
async function rateOf({ child }: Subject, count: number, action: () => Promise<number>) {
  const before = cpuMs([child.pid]);
  const ms = await action();
  const { own, children } = cpuMs([child.pid]);
  const [ownCpuMs, childrenCpuMs] = [(own - before.own) / count, (children - before.children) / count];
  return { perSecond: (count * 1000) / ms, ownCpuMs, childrenCpuMs };
}

async function completedRuns(subject: Subject) {
  await warmUp(subject);
  return rateOf(subject, RUNS, () =>
    timed(async () => {
      await byClients(CLIENTS, RUNS, () => subject.start("stamp"));
      await subject.completed(2 * RUNS);
    }),
  );
}

/** `measure` gets a fresh floor and a fresh daemon in each round. */
const onBoth = (rounds: number, measure: (subject: Subject) => Promise<Record<string, number>>) =>
  alternate(rounds, { floor: () => using(new Floor(), measure), daemon: () => using(new Daemon(), measure) });

export const throughput: Row = async (rounds) => {
  const { floor, daemon } = await onBoth(rounds, completedRuns);
  const measure = `Completed runs a second, ${CLIENTS} HTTP clients`;
  return [relative(measure, floor.perSecond, daemon.perSecond, "", { atLeast: 0.35 })];
};

function takingItems(daemon: Daemon) {
  return daemon.addWorkflows({ backlog: daemon.running("stamp", { ...onLabel("todo"), max_concurrent: CLIENTS }) });
}

function writeBacklog(daemon: Daemon) {
  for (let number = 1; number <= BACKLOG; number++) {
    daemon.project.write({
      [`items/${number}-task.md`]: item({ title: `Task ${number}`, labels: ["todo"] }, "Do it."),
    });
  }
}

async function startsFromBacklog(daemon: Daemon) {
  await warmUp(takingItems(daemon));
  await daemon.post("/scheduler/pause");
  writeBacklog(daemon);
  await sleep(1000);
  return rateOf(daemon, BACKLOG, async () => {
    const resumedAt = now();
    await daemon.post("/scheduler/resume");
    return Math.max(...(await daemon.stamps(RUNS + BACKLOG, 100))) - resumedAt;
  });
}

export const backlog: Row = async (rounds) => {
  const { floor, daemon } = await alternate(rounds, {
    floor: () => using(new Floor(), completedRuns),
    daemon: () => using(new Daemon(), startsFromBacklog),
  });
  const measure = `Starts a second from 1,000 item files, limit ${CLIENTS}`;
  return [relative(measure, floor.perSecond, daemon.perSecond, "", { atLeast: 0.35 })];
};

async function firstStartOfBacklog(daemon: Daemon) {
  await takingItems(daemon).launch();
  await daemon.kill();
  writeBacklog(daemon);
  const launchedAt = now();
  await daemon.launch();
  return { ms: Math.min(...(await daemon.stamps(1, 50))) - launchedAt };
}

export const restart: Row = async (rounds) => {
  const { daemon } = await alternate(rounds, { daemon: () => using(new Daemon(), firstStartOfBacklog) });
  return [absolute("Restart to the first start, 1,000 item files", daemon.ms, " ms", { atMost: 1000 })];
};

export const latency: Row = async (rounds) => {
  const { floor, daemon } = await onBoth(rounds, async (subject) => {
    await warmUp(subject);
    const delays = await repeat(50, async (index) => {
      const sentAt = now();
      await subject.start("stamp");
      // Long enough for the run to end, so that nothing competes with it, not even the search for its stamp.
      await sleep(40);
      return (await subject.stamps(RUNS + index + 1)).at(-1) - sentAt;
    });
    return { ms: median(delays) };
  });
  return [relative("HTTP start to the worker's stamp, median of 50", floor.ms, daemon.ms, " ms", { atMost: 2 })];
};

/** Looks only once the burst is likely to be over. */
async function burstAt(slot: number, subject: Subject) {
  await sleep(slot + 1000 - now());
  const stamps = (await subject.stamps(RUNS + ON_ONE_SLOT, 100)).slice(RUNS, RUNS + ON_ONE_SLOT);
  return { ms: Math.max(...stamps) - slot };
}

async function floorBurst(floor: Floor) {
  await warmUp(floor);
  const at = Date.now() + 500;
  await floor.start("stamp", { count: ON_ONE_SLOT, at });
  return burstAt(at, floor);
}

async function daemonBurst(daemon: Daemon) {
  await warmUp(daemon);
  const slot = Math.ceil(now() / 1000 + 2) * 1000;
  const cron = `${new Date(slot).getUTCSeconds()} * * * * *`;
  const onSlot = daemon.running("stamp", { trigger: { type: "schedule", cron } });
  daemon.addWorkflows(Object.fromEntries(Array.from({ length: ON_ONE_SLOT }, (_, at) => [`cron-${at}`, onSlot])));
  await daemon.post("/config/reload");
  const figures = await burstAt(slot, daemon);
  await daemon.completed(RUNS + ON_ONE_SLOT);
  const { runs } = await daemon.get(`/runs?limit=${ON_ONE_SLOT}`);
  if (new Set(runs.map(({ workflowId }) => workflowId)).size !== ON_ONE_SLOT) throw new Error("A slot was lost.");
  return figures;
}

export const cron: Row = async (rounds) => {
  const { floor, daemon } = await alternate(rounds, {
    floor: () => using(new Floor(), floorBurst),
    daemon: () => using(new Daemon(), daemonBurst),
  });
  const measure = `${ON_ONE_SLOT} cron workflows on one slot, latest start, none lost`;
  return [relative(measure, floor.ms, daemon.ms, " ms", { atMost: 2.5 })];
};
