// Measures the daemon while one worker prints as fast as it can.
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { bytesBelow, sh, workflows } from "../e2e/workshop.ts";
import { Project, type RunningDaemon } from "../support/project.ts";
import { printFigures, spread } from "./figures.ts";

const MB = 1024 * 1024;
const FLOODS = {
  "500 MB of lines": `yes 'a line of ordinary length, as a build tool would print it' | head -c ${500 * MB}`,
  "500 MB, no newline": `head -c ${500 * MB} /dev/zero | tr '\\0' x`,
  "a million event lines": `yes '@@ADISPATCH_EVENT {"type":"status","message":"busy"}' | head -n 1000000`,
};

/** Gives the faults. Time and memory are only reported, since they depend on the machine. */
export async function flood(): Promise<string[]> {
  const faults: string[] = [];
  for (const [name, script] of Object.entries(FLOODS)) {
    console.log(`Flood: ${name}, with the default log cap of 100 MB`);
    const project = new Project().write(workflows({ flood: { execute: sh(`${script}; echo; echo the end`) } }));
    try {
      const problem = await measure(project, await project.start());
      if (problem) faults.push(`${name}: ${problem}`);
    } finally {
      await project.remove();
    }
  }
  return faults;
}

async function measure(project: Project, daemon: RunningDaemon): Promise<string | null> {
  await daemon.get("/status");
  const memory = [await memoryOf(daemon)];
  const disk: number[] = [];
  const latencies: number[] = [];
  const id = await daemon.startRun("flood");
  for (let active = true; active; await sleep(20)) {
    const askedAt = performance.now();
    active = (await daemon.get("/status")).usage.activeRuns > 0;
    latencies.push(performance.now() - askedAt);
    memory.push(await memoryOf(daemon));
    disk.push(bytesBelow(project.dataDir) / MB);
  }

  const run = await daemon.get(`/runs/${id}`);
  const { events } = await daemon.get(`/runs/${id}/events?after=4000&limit=5000`);
  printFigures({
    "daemon memory (RSS)": `${Math.round(memory[0])} MB before, ${Math.round(Math.max(...memory))} MB at most`,
    "GET /status": `${spread(latencies)} (${latencies.length} requests)`,
    "data directory": `${Math.round(Math.max(...disk))} MB at most, ${Math.round(disk.at(-1))} MB afterwards`,
    "stored events": (events.at(-1) ?? run.events.at(-1)).sequence,
    took: `${(run.durationMs / 1000).toFixed(1)} s`,
  });
  if (run.outcome !== "success") return `it ended ${run.status}: ${run.finalReason}`;
  return (await daemon.get(`/runs/${id}/logs?tail=8`)).data === "the end\n" ? null : "its log has lost its end";
}

async function memoryOf({ child }: RunningDaemon): Promise<number> {
  const { stdout } = await promisify(execFile)("ps", ["-o", "rss=", "-p", String(child.pid)]);
  return Number(stdout) / 1024;
}
