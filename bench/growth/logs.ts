// One worker that prints as fast as it can, with a secret to redact on every hundredth line.
import { execFileSync } from "node:child_process";
import { sh } from "../../test/e2e/workshop.ts";
import type { Row } from "../report.ts";
import { Daemon } from "../subject.ts";
import { median, poll, repeat, timed } from "../timing.ts";
import { medianMs } from "./probes.ts";
import { atBothSizes, scaled } from "./sizes.ts";

const SECRET = "a-secret-that-no-log-may-show";
const LINES = `${"a line of ordinary length, as a build tool would print it\n".repeat(99)}the key is $KEY`;

async function measure(daemon: Daemon, megabytes: number) {
  daemon.project.env.KEY = SECRET;
  const execute = { ...sh(`yes "${LINES}" | head -c ${megabytes * 1e6}`), secrets: { KEY: { env: "KEY" } } };
  await daemon.addWorkflows({ flood: { execute } }).launch();
  let id: string;
  const flood = async () => {
    id = (await daemon.start("flood")).run.id;
    await poll(async () => !(await daemon.get(`/runs/${id}`)).active, "the flood's end", 10);
  };
  const ms = median(await repeat(3, () => timed(flood)));
  const tail = () => daemon.get(`/runs/${id}/logs?tail=65536`);
  const { data, size } = await tail();
  if (!data.includes("the key is") || data.includes(SECRET) || size < megabytes * 0.99e6) {
    throw new Error("The log is not whole, or not redacted.");
  }
  const { project } = daemon;
  const piped = ["-c", '"$@" | wc -c', "sh", process.execPath, ...project.args("logs", id)];
  const command = await timed(() => {
    if (Number(execFileSync("sh", piped, { env: project.env })) < size) throw new Error("The command lost output.");
  });
  return { rate: (megabytes * 1000) / ms, tail: await medianMs(20, tail), command };
}

export const logs: Row = async () => {
  const size = scaled(100);
  const { line } = await atBothSizes(size, () => new Daemon(), measure);
  return [
    line("rate", `**A log of ${size} MB,** redacted: from the start to the run's end`, " MB/s", { atLeast: 100 }),
    line("tail", "Its last 64 KiB", " ms", { atMost: 20 }),
    line("command", "`adispatch logs`", " ms"),
  ];
};
