// What wears on a daemon that keeps running: one run after another, and listeners.
import { once } from "node:events";
import { get } from "node:http";
import { pssMib } from "../processes.ts";
import { absolute, figure, type Row } from "../report.ts";
import { Daemon, using } from "../subject.ts";
import { byClients, median, repeat, timed } from "../timing.ts";
import { totalOf, untilRuns } from "./probes.ts";
import { counted, scaled, withGrowth } from "./sizes.ts";

const BATCH = 250;

/** Gives the milliseconds for each run. */
async function runBatch(daemon: Daemon): Promise<number> {
  const before = await totalOf(daemon, "status=completed");
  const ms = await timed(async () => {
    await byClients(8, BATCH, () => daemon.start("stamp"));
    await untilRuns(daemon, "status=completed", before + BATCH);
  });
  return ms / BATCH;
}

export const series: Row = () =>
  using(new Daemon(), async (daemon) => {
    const size = scaled(50_000);
    await daemon.launch();
    const samples = await repeat(size / BATCH, () => runBatch(daemon).then(() => pssMib([daemon.child.pid])));
    console.error(`  ${samples.map(Math.round).join(" ")}`);
    // Memory rises and falls between collections, so one sample says little.
    const [tenth, full] = [samples.length / 10, samples.length].map((end) => median(samples.slice(0, end).slice(-10)));
    const line = absolute(`**${counted(size)} runs in a row:** the daemon's memory (PSS)`, full, " MiB");
    return [withGrowth({ ...line, floor: figure(tenth, " MiB") }, full / tenth, 1.1)];
  });

/** The time for each run while so many clients take every event, but for one that has stopped reading. */
async function withListeners(daemon: Daemon, count: number): Promise<number> {
  const streams = await repeat(count, async (at) => {
    const [stream] = await once(get(`${daemon.url}/api/v1/events`, { headers: daemon.headers }), "response");
    if (stream.statusCode !== 200) throw new Error(`The event stream was refused with ${stream.statusCode}.`);
    stream.on("error", () => {});
    return at === 0 ? stream : stream.resume();
  });
  const ms = await runBatch(daemon);
  if (streams.slice(1).some((stream) => stream.destroyed)) throw new Error("A client that kept up was dropped.");
  for (const stream of streams) stream.destroy();
  return ms;
}

export const listeners: Row = (rounds) =>
  using(new Daemon(), async (daemon) => {
    await daemon.launch();
    await repeat(2, () => runBatch(daemon));
    const counts = [0, 10, 100];
    const turns = await repeat(rounds, () => repeat(3, (at) => withListeners(daemon, counts[at])));
    const [none, tenth, full] = counts.map((_, at) => median(turns.map((turn) => turn[at])));
    const line = absolute(
      "**100 event streams, one stalled,** against none: time for each run at full load",
      full,
      " ms",
    );
    return [withGrowth({ ...line, floor: figure(tenth, " ms") }, full / none, 1.1)];
  });
