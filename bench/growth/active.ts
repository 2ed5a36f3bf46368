// Many runs at once.
import { setTimeout as sleep } from "node:timers/promises";
import type { Row } from "../report.ts";
import { Daemon, Floor, type Subject, using } from "../subject.ts";
import { byClients, percentile, poll, timed } from "../timing.ts";
import * as probes from "./probes.ts";
import { atBothSizes, counted, scaled } from "./sizes.ts";

const LOOK_MS = 8000;

export async function startSleepers(daemon: Daemon, count: number) {
  await byClients(8, count, () => daemon.start("sleep"));
  await probes.untilRuns(daemon, "workflow=sleep&status=running", count);
}

async function p99WhileStarting(subject: Subject, paths: string[]) {
  const latencies = await probes.latenciesDuring(subject, paths, async () => {
    for (let waited = 0; waited < LOOK_MS; waited += 100) await Promise.all([subject.start("stamp"), sleep(100)]);
  });
  return percentile(latencies, 99);
}

async function measure(daemon: Daemon, size: number) {
  await daemon.launch();
  await startSleepers(daemon, size);
  const [{ id }] = (await daemon.get("/runs?limit=1")).runs;
  const paths = ["/status", "/runs", "/runs?active=true", `/runs/${id}`, `/runs/${id}/logs`, "/workflows"];
  const p99 = await p99WhileStarting(daemon, paths);
  // So many processes can slow down the machine itself, which the floor then feels as well.
  const floorP99 = await using(new Floor(), (floor) => floor.launch().then(() => p99WhileStarting(floor, ["/"])));
  const pageCall = await probes.slowestPageCall(daemon);
  const command = await probes.slowestCommand(daemon, probes.commandsOnRun(id));

  await daemon.kill();
  // A new run's effects queue up behind those of the restored ones, so its end shows that all are attached.
  const adopt = await timed(async () => {
    await daemon.launch();
    const path = `/runs/${(await daemon.start("stamp")).run.id}`;
    await poll(async () => !(await daemon.get(path)).active, "a new run's end", 10);
  });
  const kept = await probes.totalOf(daemon, "workflow=sleep&status=running");
  if (kept !== size) throw new Error(`Only ${kept} of ${size} runs were adopted.`);
  return { p99, floorP99, adopt, pageCall, command };
}

export const active: Row = async () => {
  const size = scaled(2000);
  const { line } = await atBothSizes(size, () => new Daemon(), measure);
  return [
    line("p99", `**${counted(size)} runs at once:** the API's p99`, " ms", { atMost: 50 }),
    line("floorP99", "The floor's p99, beside the same sleeping runs", " ms"),
    line("adopt", "Launch after `kill -9`, until all are adopted and a new run has ended", " ms", { atMost: 3000 }),
    line("pageCall", "Slowest request of a page", " ms"),
    line("command", "Slowest command", " ms"),
  ];
};
